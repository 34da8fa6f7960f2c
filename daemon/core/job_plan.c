#include "job_plan.h"

#include <stdlib.h>

#define ROW(member, type) FIELD(job_plan, member, type)

static const struct field rows[] = {
    [PLAN_ATTEMPTS] = {ROW(attempts, FIELD_INT)},
    [PLAN_HELD] = {ROW(held, FIELD_BOOL)},
    [PLAN_RETRIES] = {ROW(retries, FIELD_INT)},
    [PLAN_BACKOFF] = {ROW(backoff, FIELD_DURATION)},
    [PLAN_EVERY] = {ROW(every, FIELD_DURATION)},
    [PLAN_REPEAT_AFTER] = {ROW(repeat_after, FIELD_DURATION)},
    [PLAN_KEEP_GOING] = {ROW(keep_going, FIELD_BOOL)},
    [PLAN_NEED] = {ROW(need, FIELD_NEEDS)},
    [PLAN_DUE_STEADY] = {ROW(due[STEADY], FIELD_TIME)},
    [PLAN_DUE_WALL] = {ROW(due[WALL], FIELD_TIME)},
    [PLAN_ON_WALL] = {ROW(on_wall, FIELD_BOOL)},
    [PLAN_BOOT] = {ROW(boot, FIELD_INT)},
    [PLAN_TIMEOUT] = {ROW(timeout, FIELD_DURATION)},
};

const struct field_table job_plan_table = FIELD_TABLE(job_plan, rows);

void job_plan_set_due(struct job_plan *plan, enum core_clock clock, int64_t when,
                      const int64_t now[CLOCK_COUNT], int64_t boot)
{
    for (int other = 0; other < CLOCK_COUNT; other++)
        plan->due[other] = when - now[clock] + now[other];
    plan->on_wall = clock == WALL;
    plan->boot = boot;
}

struct job_plan *job_plan_new(const struct job_spec *spec, const int64_t now[CLOCK_COUNT],
                              int64_t boot)
{
    static const struct {
        enum job_spec_row spec;
        enum job_plan_row plan;
    } overriding[] = {{SPEC_RETRIES, PLAN_RETRIES},
                      {SPEC_BACKOFF, PLAN_BACKOFF},
                      {SPEC_NEED, PLAN_NEED},
                      {SPEC_TIMEOUT, PLAN_TIMEOUT}};

    struct job_plan plan = {
        .retries = spec->retries,
        .backoff = spec->backoff,
        .timeout = spec->timeout,
        .every = spec->every,
        .repeat_after = spec->repeat_after,
        .held = spec->hold,
        .keep_going = spec->keep_going,
    };
    for (size_t i = 0; i < COUNT_OF(overriding); i++)
        if (GIVEN(spec, overriding[i].spec))
            GIVE(&plan, overriding[i].plan);
    if (spec->at)
        job_plan_set_due(&plan, WALL, spec->at, now, boot);
    else if (spec->delay || job_spec_is_periodic(spec))
        job_plan_set_due(&plan, STEADY, now[STEADY] + spec->delay, now, boot);
    else if (!plan.given && !plan.held)
        return NULL;
    if (spec->need.size)
        buffer_append(&plan.need, spec->need.data, spec->need.size);
    return (struct job_plan *)xmemdup(&plan, sizeof plan);
}

void job_plan_free(struct job_plan *plan)
{
    if (plan)
        fields_free(&job_plan_table, plan);
    free(plan);
}
