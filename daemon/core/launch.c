/* Dispatch in a pool with a launcher. Its workers may take hours to come up, so jobs stay in the
 * queue until one has, and the queue says how many to ask for. */
#include "internal.h"

#include "allocation.h"

#include <sys/param.h>

/* How long a user keeps their only worker while another user has none. */
#define TENANT_TURN MINUTE

enum {
    /* How far a worker looks for a job that fits the rest of its allocation. */
    MOST_CANDIDATES = 32,
};

static int64_t time_limit(const struct pool *pool, const struct job_plan *plan)
{
    return plan && GIVEN(plan, PLAN_TIMEOUT) ? plan->timeout : pool->settings.timeout;
}

bool launch_check_job(const struct pool *pool, const struct tenant *tenant,
                      const struct job_plan *plan, struct failure *failure)
{
    int64_t length =
        tenant && tenant->seen_length ? tenant->seen_length : pool->launch.asked_length;
    return allocation_check_limit(length, time_limit(pool, plan), failure) ||
           fail_within(failure, "pool '%s'", pool->record.name);
}

/* No later allocation would have more time. */
static bool is_fresh(const struct core *core, const struct worker *worker)
{
    return !worker->proven && core->now[STEADY] - worker->place->since < ALLOCATION_MARGIN;
}

static bool fits(const struct core *core, const struct job *job, const struct worker *worker)
{
    if (!worker->place->ends)
        return true;
    int64_t left = worker->place->ends - core->now[STEADY] - ALLOCATION_MARGIN;
    int64_t limit = time_limit(job->pool, job_plan(job));
    if (limit)
        return limit <= left;
    return left > 0 && (2 * job->pool->longest_run <= left || is_fresh(core, worker));
}

/* It may pass the first job only while a new allocation is, or can be, asked for to take that. */
static struct job *choose_job(const struct core *core, struct job *first,
                              const struct worker *worker)
{
    const struct pool *pool = worker->pool;
    bool may_pass = pool->settings.type != POOL_SINGLE && !worker->guest &&
                    (worker->tenant->pending || dispatch_may_grow(pool));
    int left = may_pass ? MOST_CANDIDATES : 1;
    for (struct job *job = first; job && left-- > 0; job = queue_next(job))
        if (fits(core, job, worker) && resources_available(core, job, NULL))
            return job;
    return NULL;
}

/* The next that could start, once those that no allocation can hold are out of the way. */
static struct job *next_job(struct core *core, const struct tenant *tenant, bool guest)
{
    struct pool *pool = tenant->pool;
    struct failure failure;
    struct job *job = NULL;
    while (dispatch_is_open(core, pool) &&
           (job = dispatch_next_runnable(core, pool, guest, core->is_shared ? tenant : NULL)) &&
           !launch_check_job(pool, tenant, job_plan(job), &failure))
        job_finish(core, job, JOB_DISCARDED, failure.message, NULL);
    return job;
}

static void use_or_retire(struct core *core, struct worker *worker, struct job *first)
{
    struct job *job = choose_job(core, first, worker);
    if (job) {
        tenant_launch_succeeded(core, worker);
        dispatch_assign(core, job, worker);
        return;
    }
    if (is_fresh(core, worker)) {
        AUTO_FREE char *why = xasprintf("an allocation of %s is too short for the next job",
                                        duration_format(worker->place->length).text);
        tenant_launch_failed(core, worker, why);
    }
    worker_retire(core, worker);
}

/* Guests are launched one at a time. */
static void dispatch_guests(struct core *core, struct tenant *tenant)
{
    struct worker *guest = tenant->guest;
    struct job *job = next_job(core, tenant, true);
    if (guest && !job) {
        worker_retire(core, guest);
    } else if (guest && !guest->pending) {
        tenant->guest = NULL;
        use_or_retire(core, guest, job);
    } else if (job && !guest) {
        tenant->guest = tenant_spawn(core, tenant, true);
    }
}

static void use_idle_workers(struct core *core, struct tenant *tenant)
{
    struct worker *worker, *next;
    TAILQ_FOREACH_SAFE(worker, &tenant->pool->idle_workers, idle_link, next) {
        if (worker->tenant != tenant)
            continue;
        struct job *job = next_job(core, tenant, false);
        if (!job)
            return;
        use_or_retire(core, worker, job);
    }
}

static int64_t queued_by(const struct core *core, const struct tenant *tenant)
{
    if (!core->is_shared)
        return tenant->pool->queued;
    const struct share *share = share_find(core, tenant->pool, tenant->uid);
    return share ? share->queued : 0;
}

/* Jobs that need resources may not all be able to start, so they get one worker after another. */
static bool lacks_worker(struct core *core, const struct tenant *tenant)
{
    const struct job *job = next_job(core, tenant, false);
    return job && tenant->pending < (job_needs(job)->size ? 1 : queued_by(core, tenant)) &&
           !timer_is_armed(&tenant->backoff) && !timer_is_armed(&tenant->pool->spawn_timer);
}

/* A launch is dear, so a worker that has work goes only for a clear gain in fairness. */
static bool must_give_way(struct core *core, const struct worker *worker, const struct tenant *to)
{
    const struct tenant *from = worker->tenant;
    if (!from || from == to || !(worker->idle || worker->pending) || worker->guest)
        return false;
    return from->workers > to->workers + 1 ||
           (worker->idle &&
            (!next_job(core, from, false) ||
             (!to->workers && core->now[STEADY] - worker->place->since >= TENANT_TURN)));
}

/* Comes before idle workers get their next job. */
static void take_a_fair_part(struct core *core, struct tenant *tenant)
{
    struct pool *pool = tenant->pool;
    struct worker *worker, *previous;
    TAILQ_FOREACH(worker, &pool->idle_workers, idle_link)
        if (worker->tenant == tenant)
            return;
    TAILQ_FOREACH_REVERSE_SAFE(worker, &pool->all_workers, worker_list, link, previous) {
        if (dispatch_may_grow(pool) || pool->workers > pool->settings.max)
            return;
        if (!must_give_way(core, worker, tenant))
            continue;
        if (!lacks_worker(core, tenant))
            return;
        worker_retire(core, worker);
        tenant_spawn(core, tenant, false);
    }
}

static bool wants_standby(const struct core *core, const struct pool *pool)
{
    return pool->record.state == POOL_RUNNING && !core->draining && !pool->launch.gave_up;
}

/* The newest go first, as the others are further ahead in the cluster's queue. */
static void withdraw_workers(struct core *core, struct tenant *tenant)
{
    struct pool *pool = tenant->pool;
    const struct pool_settings *settings = &pool->settings;
    int64_t wanted = dispatch_is_open(core, pool) ? queued_by(core, tenant) : 0;
    struct worker *worker, *previous;
    TAILQ_FOREACH_REVERSE_SAFE(worker, &pool->all_workers, worker_list, link, previous) {
        if (!tenant->pending || (tenant->pending <= wanted && pool->workers <= settings->max))
            return;
        bool stays = (worker->standby || (settings->prestart && !core->is_shared)) &&
                     pool->workers <= settings->core && wants_standby(core, pool);
        if (worker->tenant == tenant && worker->pending && !worker->guest && !stays)
            worker_retire(core, worker);
    }
}

static void keep_core_workers(struct core *core, struct pool *pool)
{
    const struct pool_settings *settings = &pool->settings;
    if (!settings->prestart || settings->core_timeout || pool->record.paused ||
        !wants_standby(core, pool))
        return;
    for (struct worker *worker;
         pool->workers < settings->core && (worker = worker_spawn(core, pool, false));)
        worker_rest(core, worker);
}

/* Of those who lack a worker, the one with the fewest. */
static struct tenant *neediest(struct core *core, const struct pool *pool)
{
    struct tenant *tenant, *found = NULL;
    LIST_FOREACH(tenant, &pool->launch.tenants, link)
        if ((!found || tenant->workers < found->workers) && lacks_worker(core, tenant))
            found = tenant;
    return found;
}

void launch_dispatch(struct core *core, struct pool *pool)
{
    const struct lane *lane;
    LIST_FOREACH(lane, &pool->lanes, link)
        tenant_open(core, pool, job_owner(core, lane_first(lane)));
    struct tenant *tenant;
    LIST_FOREACH(tenant, &pool->launch.tenants, link)
        if (tenant->workers < pool->workers && queued_by(core, tenant))
            take_a_fair_part(core, tenant);
    LIST_FOREACH(tenant, &pool->launch.tenants, link) {
        dispatch_guests(core, tenant);
        use_idle_workers(core, tenant);
        withdraw_workers(core, tenant);
    }
    while (dispatch_may_grow(pool) && (tenant = neediest(core, pool)))
        tenant_spawn(core, tenant, false);
    keep_core_workers(core, pool);
}
