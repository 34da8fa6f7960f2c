#pragma once

#include "quantity.h"

#include <time.h>

static inline int64_t clock_read(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * SECOND + now.tv_nsec / 1000;
}

static inline int64_t clock_wall(void)
{
    return clock_read(CLOCK_REALTIME);
}

/* Never steps, and goes on through a suspend. */
static inline int64_t clock_steady(void)
{
    return clock_read(CLOCK_BOOTTIME);
}
