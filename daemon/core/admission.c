/* Where a new job goes, by the rules of ThreadPoolExecutor.execute. */
#include "internal.h"

#include "tpool_limits.h"

#include <inttypes.h>
#include <sys/param.h>

static const char *way_to_reopen(const struct pool *pool)
{
    static const char *const ways[] = {
        [ORIGIN_DEFAULT] = "; 'tpctl pool remove' makes it anew",
        [ORIGIN_CONFIG] = "; 'tpctl pool remove' makes it anew",
        [ORIGIN_CLIENT] = "; remove it, and create it anew",
        [ORIGIN_TIED] = "",
        [ORIGIN_DROPPED] = ", since the config file no longer names it",
    };
    return ways[pool->record.origin];
}

bool core_check_open(const struct core *core, const struct pool *pool, struct failure *failure)
{
    if (core->draining)
        return fail(failure, FAILURE_SHUT_DOWN,
                    "the daemon is shutting down and takes no new jobs");
    if (pool->record.state != POOL_RUNNING)
        return fail(failure, FAILURE_SHUT_DOWN, "pool '%s' is shut down and takes no new jobs%s",
                    pool->record.name, way_to_reopen(pool));
    return true;
}

bool core_check_job(const struct core *core, const struct pool *pool, int32_t priority,
                    const struct job_plan *plan, struct failure *failure)
{
    if (priority && pool->settings.type == POOL_SINGLE)
        return fail(failure, FAILURE_INVALID,
                    "priority: pool '%s' is single, and runs jobs in the order of submission",
                    pool->record.name);
    if (pool->settings.launcher &&
        !launch_check_job(pool, core->is_shared ? NULL : tenant_find(core, pool, 0), plan, failure))
        return false;
    return core_check_needs(
        core, plan && GIVEN(plan, PLAN_NEED) ? &plan->need : &pool->settings.need, failure);
}

bool core_check_limits(const struct core *core, const struct pool_settings *pool,
                       struct job_limits limits, struct failure *failure)
{
    if (pool->launcher && (limits.memory || limits.cpus))
        return fail(failure, FAILURE_CONFLICT,
                    "a pool with a launcher cannot limit memory or CPUs; ask for them in the "
                    "launcher, as in 'srun --mem 4G --cpus-per-task 2'");
    if (limits.memory && core->no_memory_limit)
        return fail(failure, FAILURE_CONFLICT, "cannot limit memory: %s", core->no_memory_limit);
    return !limits.cpus || !core->no_cpu_limit ||
           fail(failure, FAILURE_CONFLICT, "cannot limit CPUs: %s", core->no_cpu_limit);
}

int64_t core_pool_room(const struct core *core, const struct pool *pool, uid_t uid)
{
    if (pool->settings.queue == QUEUE_UNBOUNDED)
        return INT64_MAX;
    int64_t free_workers = pool->record.paused ? 0 : MAX(0, pool->settings.max - pool->active);
    const struct share *share = share_find(core, pool, uid);
    return MAX(0, free_workers + pool->settings.queue - (share ? share->queued : 0));
}

void core_pool_rejected(struct pool *pool)
{
    pool->rejected++;
}

enum verdict core_route(const struct core *core, struct pool **pool, uid_t uid,
                        struct failure *failure)
{
    /* Cycles are refused when pools are set; the bound is for stored pools that a config meets. */
    for (unsigned hops = HASH_COUNT(core->pools); core_pool_room(core, *pool, uid) == 0; hops--) {
        const struct pool_settings *settings = &(*pool)->settings;
        struct pool *next = settings->policy == FULL_OVERFLOW
                                ? core_pool(core, pool_settings_overflow(settings))
                                : NULL;
        if (next && hops && next->record.state == POOL_RUNNING) {
            *pool = next;
            continue;
        }
        fail(failure, FAILURE_FULL, "pool '%s' is full: %" PRId64 " running, %" PRId64 " queued",
             (*pool)->record.name, (*pool)->active, (*pool)->queued);
        static const enum verdict verdicts[] = {
            [FULL_ABORT] = VERDICT_REFUSE,         [FULL_DISCARD] = VERDICT_DISCARD,
            [FULL_DISCARD_OLDEST] = VERDICT_EVICT, [FULL_CALLER_RUNS] = VERDICT_CALLER_RUNS,
            [FULL_BLOCK] = VERDICT_BLOCK,          [FULL_OVERFLOW] = VERDICT_REFUSE,
        };
        return verdicts[settings->policy];
    }
    return VERDICT_ACCEPT;
}

struct job *core_job_create(struct core *core, struct pool *pool, uid_t owner, int32_t priority,
                            const struct job_plan *plan)
{
    struct job *job = job_new(core, pool, core->next_id++, owner, priority, plan);
    job->unstored = true;
    return job;
}

/* Steps 1 and 3: whether it gets a new worker of its own instead of going through the queue. */
static bool gets_own_worker(const struct core *core, const struct job *job)
{
    const struct pool *pool = job->pool;
    const struct pool_settings *settings = &pool->settings;
    if (job->guest || !dispatch_is_open(core, pool) || settings->type == POOL_SINGLE ||
        settings->launcher)
        return false;
    bool queue_is_full = settings->queue != QUEUE_UNBOUNDED && pool->queued >= settings->queue;
    if (pool->workers >= settings->core &&
        (pool->idle || !queue_is_full || pool->workers >= settings->max))
        return false;
    return user_may_start(core, job) && resources_available(core, job, NULL);
}

static int64_t evict(struct core *core, const struct job *newer)
{
    offers_recall(core, newer->pool);
    struct job *victim = queue_least_urgent(newer->pool, newer->user);
    if (!victim)
        return 0;
    mark_withdraw(core, victim, false);
    job_enter(core, victim, PHASE_EVICTED, false);
    return victim->id;
}

int64_t core_job_place(struct core *core, struct job *job, enum verdict verdict)
{
    int64_t evicted = 0;
    if (verdict == VERDICT_DISCARD) {
        job_finish(core, job, JOB_DISCARDED, "its pool was full", NULL);
    } else if (!dependency_skip_if_doomed(core, job)) {
        evicted = verdict == VERDICT_EVICT ? evict(core, job) : 0;
        job->guest = verdict == VERDICT_CALLER_RUNS;
        struct worker *worker = !job_must_wait(core, job) && gets_own_worker(core, job)
                                    ? worker_spawn(core, job->pool, false)
                                    : NULL;
        if (worker)
            dispatch_assign(core, job, worker);
        else
            job_line_up(core, job, false);
    }
    core_settle(core);
    return evicted;
}

void core_job_submitted(struct core *core, int64_t id, int64_t evicted, bool stored)
{
    struct job *job = core_job(core, id), *victim = core_job(core, evicted);
    if (job && stored) {
        job->unstored = false;
        core->effects->announce(core->host, job);
    } else if (job && job->phase != PHASE_ENDING) {
        /* The store has no row for it, so this writes nothing. */
        job_finish(core, job, JOB_DISCARDED, "it could not be stored", NULL);
    }
    if (victim && victim->phase == PHASE_EVICTED && stored)
        job_finish(core, victim, JOB_DISCARDED, "a newer job took its place in the full queue",
                   NULL);
    else if (victim && victim->phase == PHASE_EVICTED)
        job_line_up(core, victim, true);
    core_settle(core);
}
