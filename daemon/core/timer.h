#pragma once

#include <bsd/sys/tree.h>
#include <stdbool.h>
#include <stdint.h>

#define TIME_NEVER INT64_MAX

enum core_clock {
    STEADY, /* never steps, and goes on through a suspend */
    WALL,
    CLOCK_COUNT,
};

struct core;

struct timer {
    RB_ENTRY(timer) node;
    int64_t when, serial; /* `serial` is 0 while it is not armed */
    enum core_clock clock;
    void (*fire)(struct core *core, struct timer *timer);
};

struct timers {
    RB_HEAD(timer_tree, timer) trees[CLOCK_COUNT];
    int64_t serial;
};

/* Timers with the same time fire in the order in which they were armed. */
void timer_arm(struct timers *timers, struct timer *timer, enum core_clock clock, int64_t when);
void timer_disarm(struct timers *timers, struct timer *timer);
struct timer *timers_first(struct timers *timers, enum core_clock clock);

static inline bool timer_is_armed(const struct timer *timer)
{
    return timer->serial != 0;
}
