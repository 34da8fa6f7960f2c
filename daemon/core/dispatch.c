/* Brings queued jobs and workers together, and keeps the number of workers right. */
#include "internal.h"

#include <sys/param.h>

bool dispatch_is_open(const struct core *core, const struct pool *pool)
{
    return !core->holds && !pool->record.paused;
}

void dispatch_note_start(struct core *core, struct job *job)
{
    memcpy(job->run->started, core->now, sizeof core->now);
    job_enter(core, job, PHASE_RUNNING, false);
}

void dispatch_start(struct core *core, struct job *job)
{
    dispatch_note_start(core, job);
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
bool dispatch_may_grow(const struct pool *pool)
{
    const struct pool_settings *settings = &pool->settings;
    if (pool->workers < MAX(settings->core, 1))
        return true;
    bool overfull =
        settings->queue != QUEUE_UNBOUNDED && pool->queued - pool->launch.pending > settings->queue;
    return pool->workers < settings->max && (settings->eager || overfull);
}

static int by_rank(const void *left, const void *right)
{
    const struct job *a = *(struct job *const *)left, *b = *(struct job *const *)right;
    return job_ranks_before(b, a) - job_ranks_before(a, b);
}

/* The first job of each lane, in order of rank, and then NULL. The caller frees the array. */
static struct job **lane_heads(const struct pool *pool, bool guest)
{
    const struct lane *lane;
    size_t lanes = 0, count = 0;
    LIST_FOREACH(lane, &pool->lanes, link)
        lanes++;
    struct job **heads = xcalloc(lanes + 1, sizeof(struct job *));
    LIST_FOREACH(lane, &pool->lanes, link)
        if (lane->guest == guest)
            heads[count++] = lane_first(lane);
    qsort(heads, count, sizeof(struct job *), by_rank);
    return heads;
}

/* The first job that could start if it had a worker. Those that lack a resource are marked as
 * passed over. There may be a lane for each job, so few are looked at closely. */
struct job *dispatch_next_runnable(struct core *core, struct pool *pool, bool guest,
                                   const struct tenant *only)
{
    bool in_order = pool->settings.type == POOL_SINGLE;
    AUTO_FREE struct job **heads = lane_heads(pool, guest);
    for (struct job **job = heads; *job && !in_order; job++)
        if (!(*job)->starved && !resources_available(core, *job, NULL))
            resources_set_starved(core, *job, true);
    for (struct job **job = heads; *job; job++) {
        if (!user_may_start(core, *job) || (only && job_owner(core, *job) != only->uid))
            continue;
        if (resources_available(core, *job, NULL))
            return *job;
        if (in_order) {
            resources_set_starved(core, *job, true);
            break;
        }
    }
    return NULL;
}

static void start_jobs(struct core *core, struct pool *pool)
{
    struct job *job;
    struct worker *worker;
    while ((job = dispatch_next_runnable(core, pool, true, NULL)) &&
           (worker = worker_spawn(core, pool, true)))
        dispatch_assign(core, job, worker);
    while ((pool->idle || dispatch_may_grow(pool)) &&
           (job = dispatch_next_runnable(core, pool, false, NULL))) {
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
    if (!wants_workers(pool) || core->draining || pool->settings.launcher)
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
    offers_review(core, pool);
    while (pool->idle && pool->workers > pool->settings.max)
        worker_retire(core, TAILQ_LAST(&pool->idle_workers, worker_list));
    if (pool->settings.launcher)
        launch_dispatch(core, pool);
    else if (dispatch_is_open(core, pool))
        start_jobs(core, pool);
    if (dispatch_is_open(core, pool)) {
        loans_lend(core, pool);
        marks_ask_ahead(core, pool);
        offers_make(core, pool);
    }
    retire_idle_workers(core, pool);
    if (!pool->spare_count)
        timer_disarm(&core->timers, &pool->mark_timer);
}
