/* A job starts only under a synced "may have begun" mark. So that no sync sits between two short
 * jobs, a pool marks a little ahead. A power cut makes every marked job `lost`, so spare marks are
 * few and short-lived. */
#include "internal.h"

#include <sys/param.h>

#define MARK_AHEAD (40 * MILLISECOND)
#define MARK_LIFE (100 * MILLISECOND)

enum {
    MOST_SPARE_MARKS = 2048,
};

void mark_ask(struct core *core, struct job *job)
{
    struct job_run *run = job_run(job);
    run->mark = MARK_ASKED;
    run->mark_serial = ++core->mark_serial;
    core->effects->mark(core->host, job);
}

void mark_use(struct job *job)
{
    if (job->run && job->run->spare) {
        TAILQ_REMOVE(&job->pool->spare_marks, job->run, spare_link);
        job->pool->spare_count--;
        job->run->spare = false;
    }
}

void mark_withdraw(struct core *core, struct job *job, bool stored_anyway)
{
    if (job->run && !stored_anyway)
        core->effects->unmark(core->host, job);
    job_drop_run(core, job);
}

bool core_job_marked(struct core *core, int64_t id, int64_t serial, void *payload)
{
    struct job *job = core_job(core, id);
    if (!job || !job->run || job->run->mark_serial != serial)
        return false;
    job->run->mark = MARK_HELD;
    job->run->payload = payload;
    if (job->phase == PHASE_ASSIGNED)
        dispatch_start(core, job);
    core_settle(core);
    return true;
}

/* The lane that the next job will come from, if it does not hang on a resource. */
static struct job *first_to_mark(const struct pool *pool)
{
    struct job *first = NULL;
    const struct lane *lane;
    LIST_FOREACH(lane, &pool->lanes, link) {
        struct job *job = lane_first(lane);
        if (!lane->guest && !job->starved && (!first || job_ranks_before(job, first)))
            first = job;
    }
    return first;
}

void marks_ask_ahead(struct core *core, struct pool *pool)
{
    if (!pool->typical_run || core->now[STEADY] - pool->last_end > MARK_AHEAD)
        return;
    int64_t wanted = MIN(MARK_AHEAD * pool->active / pool->typical_run, MOST_SPARE_MARKS);
    if (pool->spare_count * 2 > wanted || pool->spare_count == pool->queued)
        return;
    for (struct job *job = first_to_mark(pool); job && wanted-- > 0; job = queue_next(job)) {
        if (job->run)
            continue;
        mark_ask(core, job);
        job->run->spare = true;
        job->run->marked_at = core->now[STEADY];
        TAILQ_INSERT_TAIL(&pool->spare_marks, job->run, spare_link);
        pool->spare_count++;
    }
    if (pool->spare_count && !timer_is_armed(&pool->mark_timer))
        timer_arm(&core->timers, &pool->mark_timer, STEADY, core->now[STEADY] + MARK_LIFE);
}

void marks_withdraw_spare(struct core *core, struct pool *pool, int64_t older_than)
{
    for (struct job_run *run;
         (run = TAILQ_FIRST(&pool->spare_marks)) && run->marked_at <= older_than;)
        if (offer_recall(core, run->job))
            mark_withdraw(core, run->job, false);
}

void marks_expire(struct core *core, struct timer *timer)
{
    struct pool *pool = CONTAINER_OF(timer, struct pool, mark_timer);
    marks_withdraw_spare(core, pool, core->now[STEADY] - MARK_LIFE);
    if (pool->spare_count)
        timer_arm(&core->timers, timer, STEADY,
                  TAILQ_FIRST(&pool->spare_marks)->marked_at + MARK_LIFE);
}
