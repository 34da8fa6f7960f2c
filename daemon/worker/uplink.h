/* The worker's end of the link. It serves one daemon at a time, and reads that one's orders to
 * their end before it accepts the next. */
#pragma once

#include "link.h"

struct worker;

struct uplink {
    int listener;
    int offers;     /* -1 once the daemon that started it has gone */
    int connection; /* -1 while there is no daemon */
    struct buffer received;
    struct channel *channel; /* of a remote worker, whose relay stands in for the daemon */
};

/* What to poll for reading. */
int uplink_descriptor(const struct uplink *uplink);
/* Takes the orders that have come, or a daemon that is waiting to be accepted. */
void uplink_serve(struct worker *worker);
/* Makes the job that the daemon has offered, if there is one, the next. */
void uplink_take_offer(struct worker *worker);
/* False for one that is out of turn. */
bool uplink_take_order(struct worker *worker, struct link_order *order);
/* Does nothing while there is no daemon. */
void uplink_send(const struct uplink *uplink, const struct link_report *report);
