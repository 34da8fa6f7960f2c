/* Brings queued jobs and workers together, and keeps the number of workers right. */
#include "internal.h"

#include <sys/param.h>

bool dispatch_is_open(const struct core *core, const struct pool *pool)
{
    return !core->holds && !pool->record.paused;
}

void dispatch_start(struct core *core, struct job *job)
{
    memcpy(job->run->started, core->now, sizeof core->now);
    job_enter(core, job, PHASE_RUNNING, false);
    core->effects->start(core->host, job);
}

void dispatch_assign(struct core *core, struct job *job, struct worker *worker)
{
    mark_use(job);
    worker_bind(worker, job, -1);
    resources_take(core, job);
    job_enter(core, job, PHASE_ASSIGNED, false);
    if (job->run->mark == MARK_NONE)
        mark_ask(core, job);
    else if (job->run->mark == MARK_HELD)
        dispatch_start(core, job);
}

/* Whether a job in the queue is reason to start a worker. A queue is over its bound when jobs came
 * due; they would have made the pool grow had they been submitted then. */
static bool may_grow(const struct pool *pool)
{
    const struct pool_settings *settings = &pool->settings;
    if (pool->workers < MAX(settings->core, 1))
        return true;
    bool overfull = settings->queue != QUEUE_UNBOUNDED && pool->queued > settings->queue;
    return pool->workers < settings->max && (settings->eager || overfull);
}

/* The first job that could start if it had a worker. Those ahead of it are marked as passed over.
 */
static struct job *next_runnable(struct core *core, struct pool *pool, bool guest)
{
    bool in_order = pool->settings.type == POOL_SINGLE;
    struct job *best = NULL;
    const struct lane *lane;
    LIST_FOREACH(lane, &pool->lanes, link) {
        struct job *job = lane_first(lane);
        if (lane->guest == guest && !in_order && !resources_available(core, job, NULL))
            resources_set_starved(core, job, true);
    }
    LIST_FOREACH(lane, &pool->lanes, link) {
        struct job *job = lane_first(lane);
        if (lane->guest == guest && (!best || job_ranks_before(job, best)) &&
            user_may_start(core, job) && (in_order || resources_available(core, job, NULL)))
            best = job;
    }
    if (!best || !in_order || resources_available(core, best, NULL))
        return best;
    resources_set_starved(core, best, true);
    return NULL;
}

static void start_jobs(struct core *core, struct pool *pool)
{
    struct job *job;
    struct worker *worker;
    while ((job = next_runnable(core, pool, true)) && (worker = worker_spawn(core, pool, true)))
        dispatch_assign(core, job, worker);
    while ((pool->idle || may_grow(pool)) && (job = next_runnable(core, pool, false))) {
        worker = pool->idle ? TAILQ_FIRST(&pool->idle_workers) : worker_spawn(core, pool, false);
        if (!worker)
            break;
        dispatch_assign(core, job, worker);
    }
}

static bool wants_workers(const struct pool *pool)
{
    return pool->record.state == POOL_RUNNING || pool->queued;
}

static void replace_workers(struct core *core, struct pool *pool)
{
    if (!wants_workers(pool) || core->draining)
        pool->owed_workers = 0;
    pool->owed_workers = MIN(pool->owed_workers, MAX(0, pool->settings.max - pool->workers));
    for (struct worker *worker; pool->owed_workers && (worker = worker_spawn(core, pool, false));)
        worker_rest(core, worker);
}

static void retire_idle_workers(struct core *core, struct pool *pool)
{
    const struct pool_settings *settings = &pool->settings;
    for (struct worker *worker; (worker = TAILQ_LAST(&pool->idle_workers, worker_list));) {
        if (wants_workers(pool) && pool->workers <= settings->max) {
            int64_t expiry = worker->since + settings->keep_alive;
            if (pool->workers <= settings->core && !settings->core_timeout)
                break;
            if (expiry > core->now[STEADY]) {
                if (!timer_is_armed(&pool->idle_timer) || pool->idle_timer.when != expiry)
                    timer_arm(&core->timers, &pool->idle_timer, STEADY, expiry);
                return;
            }
        }
        worker_retire(core, worker);
    }
    timer_disarm(&core->timers, &pool->idle_timer);
}

void dispatch_pool(struct core *core, struct pool *pool)
{
    replace_workers(core, pool);
    while (pool->idle && pool->workers > pool->settings.max)
        worker_retire(core, TAILQ_LAST(&pool->idle_workers, worker_list));
    if (dispatch_is_open(core, pool)) {
        start_jobs(core, pool);
        loans_lend(core, pool);
        marks_ask_ahead(core, pool);
    }
    retire_idle_workers(core, pool);
    if (!pool->spare_count)
        timer_disarm(&core->timers, &pool->mark_timer);
}
