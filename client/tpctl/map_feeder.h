/* Turns a map's items into jobs and submits them in order, as fast as the pool takes them. */
#pragma once

#include "job_spec.h"
#include "map_items.h"
#include "map_template.h"
#include "session.h"

struct map_feeder {
    struct map_items items;
    struct map_template template;
    json_t *shared; /* the fields of every job */
    bool watches;

    bool is_starved; /* stdin must be read before there is another item */
    json_t *ready;   /* jobs that are not yet accepted; the first `in_flight` are sent */
    size_t in_flight, chunk_limit, chunk_max, ready_bytes;
    int64_t count;
    struct tpool_future *submit;
    struct tpool_future *follower; /* sent ahead, with the last `following` of those in flight */
    size_t following;
    bool may_send_ahead;
    struct tpool_error refusal; /* its code is set once the daemon has refused a job */
};

/* Makes these the fields of every job. Call it first. */
void map_feeder_share(struct map_feeder *feeder, struct job_spec *spec);
/* The ids that the daemon has given since the last call, or NULL. The caller owns them. */
json_t *map_feeder_accepted(struct map_feeder *feeder);
/* Makes jobs of the items at hand and, with `may_submit`, sends the next ones. */
void map_feeder_advance(struct map_feeder *feeder, bool may_submit);
/* Whether every item has become a job. */
bool map_feeder_is_complete(const struct map_feeder *feeder);
void map_feeder_free(struct map_feeder *feeder);
