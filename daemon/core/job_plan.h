/* What the core must know of a job beyond its pool and priority, and must find again after a
 * restart. Most jobs have none of it. */
#pragma once

#include "job_spec.h"
#include "timer.h"

/* The numbers are stored: add at the end. */
enum job_plan_row {
    PLAN_ATTEMPTS,
    PLAN_HELD,
    PLAN_RETRIES,
    PLAN_BACKOFF,
    PLAN_EVERY,
    PLAN_REPEAT_AFTER,
    PLAN_KEEP_GOING,
    PLAN_NEED,
    PLAN_DUE_STEADY,
    PLAN_DUE_WALL,
    PLAN_ON_WALL,
    PLAN_BOOT,
    PLAN_TIMEOUT,
};

struct job_plan {
    uint64_t given;
    int64_t attempts; /* that have ended */
    int64_t retries, backoff, every, repeat_after, timeout;
    int64_t due[CLOCK_COUNT]; /* one moment by both clocks; 0 where there is none */
    int64_t boot;             /* the boot in which due[STEADY] holds */
    struct buffer need;
    bool held, keep_going;
    bool on_wall; /* the wall clock says when it is due */
};

extern const struct field_table job_plan_table;

/* NULL for a job that needs no plan. */
struct job_plan *job_plan_new(const struct job_spec *spec, const int64_t now[CLOCK_COUNT],
                              int64_t boot);
void job_plan_free(struct job_plan *plan);
void job_plan_set_due(struct job_plan *plan, enum core_clock clock, int64_t when,
                      const int64_t now[CLOCK_COUNT], int64_t boot);

static inline enum core_clock job_plan_clock(const struct job_plan *plan)
{
    return plan->on_wall ? WALL : STEADY;
}

static inline bool job_plan_is_periodic(const struct job_plan *plan)
{
    return plan->every || plan->repeat_after;
}
