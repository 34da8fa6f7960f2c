/* A worker's life cycle. */
#include "internal.h"

#include "attempt.h"
#include "tpool_limits.h"

#include <inttypes.h>
#include <sys/param.h>

#define SPAWN_PAUSE (500 * MILLISECOND)

char *worker_name(const struct worker *worker)
{
    return xasprintf("%s-worker-%" PRId64, worker->pool->record.name, worker->number);
}

struct worker *worker_new(struct core *core, struct pool *pool, int64_t number, bool guest)
{
    struct worker *worker = xmalloc(sizeof *worker);
    *worker = (struct worker){.pool = pool, .number = number, .guest = guest};
    TAILQ_INSERT_TAIL(&pool->all_workers, worker, link);
    pool->workers += !guest;
    core->workers++;
    return worker;
}

static void leave_idle(struct worker *worker)
{
    if (worker->idle) {
        TAILQ_REMOVE(&worker->pool->idle_workers, worker, idle_link);
        worker->pool->idle--;
    }
    worker->idle = false;
}

void worker_free(struct core *core, struct worker *worker)
{
    struct pool *pool = worker->pool;
    leave_idle(worker);
    if (worker->place)
        tenant_forget_worker(worker);
    TAILQ_REMOVE(&pool->all_workers, worker, link);
    pool->workers -= !worker->guest;
    pool->unsettled -= worker->unsettled;
    core->workers--;
    pool_touch(core, pool);
    free(worker);
}

static void pause_spawning(struct core *core, struct pool *pool, const char *why)
{
    free(pool->spawn_trouble);
    pool->spawn_trouble = xstrdup(why);
    timer_arm(&core->timers, &pool->spawn_timer, STEADY, core->now[STEADY] + SPAWN_PAUSE);
}

bool worker_start(struct core *core, struct worker *worker)
{
    struct pool *pool = worker->pool;
    struct failure failure;
    if (core->workers > LIMIT_WORKERS)
        fail(&failure, FAILURE_LIMIT, "the limit of %d workers is reached", LIMIT_WORKERS);
    else
        worker->host = core->effects->spawn(core->host, worker, &failure);
    if (!worker->host) {
        worker_free(core, worker);
        pause_spawning(core, pool, failure.message);
        return false;
    }

    pool->last_worker_number++;
    pool->largest = MAX(pool->largest, pool->workers);
    pool->owed_workers -= !worker->guest && pool->owed_workers;
    return true;
}

struct worker *worker_spawn(struct core *core, struct pool *pool, bool guest)
{
    /* With no job at hand, a shared daemon has no one to run a launcher as. */
    if (pool->settings.launcher)
        return core->is_shared ? NULL : tenant_spawn(core, tenant_open(core, pool, 0), guest);
    if (timer_is_armed(&pool->spawn_timer))
        return NULL;
    struct worker *worker = worker_new(core, pool, pool->last_worker_number + 1, guest);
    return worker_start(core, worker) ? worker : NULL;
}

void worker_retire(struct core *core, struct worker *worker)
{
    core->effects->retire(core->host, worker);
    worker_free(core, worker);
}

void worker_rest(struct core *core, struct worker *worker)
{
    struct pool *pool = worker->pool;
    worker->standby = worker->pending;
    if (worker->unsettled || worker->pending)
        return;
    if (worker->guest || worker->outdated || pool->workers > pool->settings.max) {
        worker_retire(core, worker);
        return;
    }
    worker->idle = true;
    worker->since = core->now[STEADY];
    TAILQ_INSERT_HEAD(&pool->idle_workers, worker, idle_link);
    pool->idle++;
    pool_touch(core, pool);
}

/* `slot` is -1 for the lowest that is free. */
static int64_t take_slot(struct buffer *slots, int64_t slot)
{
    buffer_reserve(slots, 0);
    if (slot < 0)
        slot = (int64_t)strlen(slots->data);
    while ((int64_t)slots->size <= slot)
        buffer_append(slots, "", 1);
    slots->data[slot] = 1;
    return slot;
}

void worker_bind(struct worker *worker, struct job *job, int64_t slot)
{
    leave_idle(worker);
    worker->job = job;
    worker->pool->active += !worker->guest;
    job_run(job)->worker = worker;
    job->run->slot = take_slot(&worker->pool->slots, slot);
}

struct worker *worker_unbind(struct core *core, struct job *job)
{
    struct worker *worker = job->run->worker;
    resources_account(core, job, false);
    buffer_free(&job->run->units);
    worker->pool->slots.data[job->run->slot] = 0;
    worker->pool->active -= !worker->guest;
    worker->job = NULL;
    job->run->worker = NULL;
    pool_touch(core, worker->pool);
    return worker;
}

static void learn_pace(struct core *core, struct pool *pool, const struct job_run *run)
{
    int64_t took = MAX(1, core->now[STEADY] - run->started[STEADY]);
    /* Quick to fall after a long job, so that it does not slow the short ones behind it. Steady
     * among those, whose results come in bursts: each swing would ask for marks or waste them. */
    int64_t weight = took < pool->typical_run && pool->typical_run > BRIEF_ATTEMPT ? 2 : 16;
    pool->typical_run =
        pool->typical_run ? pool->typical_run + (took - pool->typical_run) / weight : took;
    pool->longest_run = MAX(pool->longest_run, took);
    pool->last_end = core->now[STEADY];
}

static void owe_replacement(const struct worker *worker)
{
    worker->pool->owed_workers += !worker->guest && !worker->unsettled;
}

bool core_attempt_ended(struct core *core, struct worker *worker, int64_t id, int64_t attempt,
                        enum job_state state, const void *report, bool retiring)
{
    struct job *job = worker->job;
    if (!job || job->id != id || job->phase != PHASE_RUNNING ||
        job_attempts_ended(job) + 1 != attempt)
        return false;
    learn_pace(core, job->pool, job->run);
    job->pool->completed += !worker->guest;
    worker->proven = true;
    struct job *taken = offer_close(core, worker);
    worker_unbind(core, job);
    if (taken) {
        offer_begin(core, taken, worker, job->run->slot);
    } else if (retiring && !worker->unsettled) {
        owe_replacement(worker);
        worker_retire(core, worker);
    } else {
        worker_rest(core, worker);
    }
    job->guest = false;
    job_attempt_over(core, job, state, NULL, report);
    core_settle(core);
    return true;
}

void core_worker_note(struct worker *worker, const char *note, bool suspended)
{
    if (!worker->job)
        return;
    struct job_run *run = worker->job->run;
    free(run->note);
    run->note = xstrdup(note);
    run->suspended = suspended;
}

static void put_back_unbegun(struct core *core, struct job *job)
{
    if (job && job_is_cancelled(job)) {
        job_finish(core, job, JOB_CANCELLED, "cancelled", NULL);
    } else if (job) {
        mark_withdraw(core, job, false);
        job_line_up(core, job, true);
    }
}

void core_worker_gone(struct core *core, struct worker *worker, const char *why)
{
    struct job *job = worker->job, *taken = offer_close(core, worker);
    /* One that dies before its first job is done may be one of an endless series. */
    if (worker->pending)
        tenant_launch_failed(core, worker, why ? why : "it left at once");
    else if (!worker->proven && !worker->unsettled)
        pause_spawning(core, worker->pool, why ? why : "it left at once");
    if (job)
        worker_unbind(core, job);
    if (job || worker->proven || core->now[STEADY] - worker->since > SPAWN_PAUSE)
        owe_replacement(worker);
    worker_free(core, worker);
    put_back_unbegun(core, taken);
    put_back_unbegun(core, job);
    core_settle(core);
}
