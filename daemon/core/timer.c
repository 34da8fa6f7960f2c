#include "timer.h"

#include <stddef.h>

static int by_time(const struct timer *a, const struct timer *b)
{
    if (a->when != b->when)
        return a->when < b->when ? -1 : 1;
    return (a->serial > b->serial) - (a->serial < b->serial);
}

RB_GENERATE_INTERNAL(timer_tree, timer, node, by_time, __attribute__((unused)) static) // NOLINT

void timer_arm(struct timers *timers, struct timer *timer, enum core_clock clock, int64_t when)
{
    timer_disarm(timers, timer);
    timer->clock = clock;
    timer->when = when;
    timer->serial = ++timers->serial;
    RB_INSERT(timer_tree, &timers->trees[clock], timer);
}

void timer_disarm(struct timers *timers, struct timer *timer)
{
    if (timer_is_armed(timer))
        RB_REMOVE(timer_tree, &timers->trees[timer->clock], timer);
    timer->serial = 0;
}

struct timer *timers_first(struct timers *timers, enum core_clock clock)
{
    return RB_MIN(timer_tree, &timers->trees[clock]);
}
