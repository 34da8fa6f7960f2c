/* The bar on a terminal's last line, while many jobs run. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct progress {
    int64_t finished, failed, total;
    int64_t unsubmitted; /* known to come on top of `total` */
    bool may_grow;       /* there may be more still, so there is no ETA */
};

/* Starts the clock, if stderr is a terminal that may be drawn on. */
void progress_start(void);
bool progress_is_active(void);
/* Draws when it is time to. Returns when to call again, by clock_steady(). */
int64_t progress_show(struct progress progress);
/* Clears the line for other output. */
void progress_hide(void);
