/* A pool's settings and life cycle. */
#include "internal.h"

#include <inttypes.h>

#define TIE_GRACE MINUTE

const char *const pool_state_names[] = {"running", "shutdown", "stop", "tidying", "terminated"};

struct pool *core_find_pool(const struct core *core, const char *name, struct failure *failure)
{
    struct pool *pool = core_pool(core, name);
    if (!pool)
        fail(failure, FAILURE_UNKNOWN_POOL, "there is no pool '%s'; 'tpctl pool list' shows them",
             name);
    return pool;
}

static bool check_overflow(const struct core *core, const char *name, const char *target,
                           struct failure *failure)
{
    if (target && strcmp(target, name) != 0 && !core_find_pool(core, target, failure))
        return fail_within(failure, "on-full");
    for (unsigned hops = HASH_COUNT(core->pools) + 1; target && hops; hops--) {
        if (strcmp(target, name) == 0)
            return fail(failure, FAILURE_INVALID,
                        "on-full: that makes a cycle of overflows back to '%s'", name);
        const struct pool *next = core_pool(core, target);
        target = next ? pool_settings_overflow(&next->settings) : NULL;
    }
    return true;
}

bool core_check_settings(const struct core *core, const char *name,
                         const struct pool_settings *given, struct failure *failure)
{
    CLEANUP(pool_settings_free) struct pool_settings resolved = {0};
    return pool_settings_resolve(given, core->cpus, &resolved, failure) &&
           check_overflow(core, name, pool_settings_overflow(&resolved), failure) &&
           core_check_limits(core, &resolved, job_limits_of_pool(&resolved), failure) &&
           core_check_needs(core, &resolved.need, failure);
}

static void changed(struct core *core, struct pool *pool)
{
    core->effects->save_pool(core->host, pool);
    pool_touch(core, pool);
}

static void set_state(struct core *core, struct pool *pool, enum pool_state state)
{
    pool->record.state = state;
    changed(core, pool);
}

static void idle_expired(struct core *core, struct timer *timer)
{
    pool_touch(core, CONTAINER_OF(timer, struct pool, idle_timer));
}

static void spawn_pause_over(struct core *core, struct timer *timer)
{
    pool_touch(core, CONTAINER_OF(timer, struct pool, spawn_timer));
}

static void creator_gone(struct core *core, struct timer *timer)
{
    core_pool_shutdown(core, CONTAINER_OF(timer, struct pool, tie_timer), false, NULL);
}

static void init_lists(struct pool *pool)
{
    TAILQ_INIT(&pool->waiting);
    TAILQ_INIT(&pool->busy);
    TAILQ_INIT(&pool->doubted);
    TAILQ_INIT(&pool->aside);
    TAILQ_INIT(&pool->all_workers);
    TAILQ_INIT(&pool->idle_workers);
    TAILQ_INIT(&pool->spare_marks);
    pool->idle_timer.fire = idle_expired;
    pool->mark_timer.fire = marks_expire;
    pool->spawn_timer.fire = spawn_pause_over;
    pool->tie_timer.fire = creator_gone;
}

struct pool *core_pool_create(struct core *core, const struct pool_record *record,
                              struct failure *failure)
{
    struct pool_settings resolved = {0};
    if (core_pool(core, record->name)) {
        fail(failure, FAILURE_CONFLICT,
             "pool '%s' exists already; change it with 'tpctl pool set', or remove it first",
             record->name);
        return NULL;
    }
    if (!pool_settings_resolve(&record->given, core->cpus, &resolved, failure))
        return NULL;
    struct pool *pool = xcalloc(1, sizeof *pool);
    pool->record =
        (struct pool_record){xstrdup(record->name), xstrdup(record->tie), .state = record->state,
                             .origin = record->origin, .paused = record->paused};
    fields_fill(&pool_settings_table, &pool->record.given, &record->given);
    init_lists(pool);
    tenants_change_launcher(core, pool, resolved.launcher);
    pool->settings = resolved;
    /* Its hook may not have run to the end. */
    if (record->state == POOL_TIDYING)
        pool->record.state = POOL_SHUTDOWN;
    HASH_ADD_KEYPTR(hh, core->pools, pool->record.name, strlen(pool->record.name), pool);
    core_pool_tie(core, pool, false);
    changed(core, pool);
    core_pool_prestart(core, pool, resolved.prestart ? INT64_MAX : 0);
    return pool;
}

/* Its jobs reserve resources only while it runs, and by its present needs. */
static void end_reservations(struct core *core, const struct pool *pool)
{
    for (size_t i = core->starved_count; i-- > 0;)
        if (core->starved[i]->pool == pool)
            resources_set_starved(core, core->starved[i], false);
}

bool core_pool_configure(struct core *core, struct pool *pool, const struct pool_settings *given,
                         enum pool_origin origin, struct failure *failure)
{
    struct pool_settings resolved = {0}, copy = {0};
    if (!pool_settings_resolve(given, core->cpus, &resolved, failure))
        return false;
    if (GIVEN(given, SETTING_PAUSED) || GIVEN(&pool->record.given, SETTING_PAUSED))
        pool->record.paused = given->paused;
    if (pool->record.origin == ORIGIN_DROPPED && origin == ORIGIN_CONFIG &&
        pool->record.state == POOL_SHUTDOWN)
        pool->record.state = POOL_RUNNING;
    if (pool->launch.gave_up && !pool->record.paused)
        tenants_forgive(core, pool);
    tenants_change_launcher(core, pool, resolved.launcher);
    fields_fill(&pool_settings_table, &copy, given);
    offers_recall(core, pool);
    pool_settings_free(&pool->record.given);
    pool_settings_free(&pool->settings);
    pool->record.given = copy;
    pool->record.origin = origin;
    pool->settings = resolved;
    if (origin != ORIGIN_TIED)
        timer_disarm(&core->timers, &pool->tie_timer);
    end_reservations(core, pool);
    changed(core, pool);
    core_pool_prestart(core, pool, resolved.prestart ? INT64_MAX : 0);
    return true;
}

void pool_set_paused(struct core *core, struct pool *pool, bool paused)
{
    pool->record.paused = paused;
    if (GIVEN(&pool->record.given, SETTING_PAUSED))
        pool->record.given.paused = paused;
    end_reservations(core, pool);
    changed(core, pool);
}

void core_pool_pause(struct core *core, struct pool *pool, bool paused)
{
    if (!paused)
        tenants_forgive(core, pool);
    pool_set_paused(core, pool, paused);
    core_settle(core);
}

int64_t core_pool_prestart(struct core *core, struct pool *pool, int64_t most)
{
    int64_t started = 0;
    bool wanted = !core->holds && (pool->record.state == POOL_RUNNING || pool->queued);
    for (struct worker *worker; wanted && started < most && pool->workers < pool->settings.core &&
                                (worker = worker_spawn(core, pool, false));
         started++)
        worker_rest(core, worker);
    core_settle(core);
    return started;
}

void core_pool_tie(struct core *core, struct pool *pool, bool tied)
{
    if (tied || pool->record.origin != ORIGIN_TIED)
        timer_disarm(&core->timers, &pool->tie_timer);
    else
        timer_arm(&core->timers, &pool->tie_timer, STEADY, core->now[STEADY] + TIE_GRACE);
}

static void list_jobs(const struct job_list *list, struct id_set *ids)
{
    const struct job *job;
    TAILQ_FOREACH(job, list, link)
        id_set_add(ids, job->id);
}

static struct id_set unfinished_jobs(const struct pool *pool)
{
    struct id_set ids = {0};
    const struct lane *lane;
    LIST_FOREACH(lane, &pool->lanes, link)
        for (const struct job *job = lane_first(lane); job; job = queue_next(job))
            id_set_add(&ids, job->id);
    list_jobs(&pool->waiting, &ids);
    list_jobs(&pool->busy, &ids);
    list_jobs(&pool->doubted, &ids);
    list_jobs(&pool->aside, &ids);
    id_set_normalize(&ids);
    return ids;
}

/* Newest first, so that a dependent reads cancelled and not skipped. Nothing is dispatched
 * meanwhile. */
void pool_cancel_jobs(struct core *core, struct pool *pool, bool periodic_only, const char *reason,
                      struct id_set *unstarted)
{
    core->holds++;
    CLEANUP(id_set_free) struct id_set ids = unfinished_jobs(pool);
    for (size_t i = ids.count; i-- > 0;) {
        for (int64_t id = ids.ranges[i].last; id >= ids.ranges[i].first; id--) {
            struct job *job = core_job(core, id);
            if (periodic_only && !job_is_periodic(job))
                continue;
            if (core_job_cancel(core, job, periodic_only, DEFAULT_GRACE, reason) && unstarted &&
                job->phase == PHASE_ENDING && !job_attempts_ended(job))
                id_set_add(unstarted, id);
        }
    }
    core->holds--;
    core_settle(core);
}

void core_pool_shutdown(struct core *core, struct pool *pool, bool now, struct id_set *unstarted)
{
    enum pool_state state = now ? POOL_STOP : POOL_SHUTDOWN;
    if (pool->record.state < state)
        set_state(core, pool, state);
    pool_cancel_jobs(core, pool, !now, "its pool was shut down", unstarted);
}

void pool_check_drained(struct core *core, struct pool *pool)
{
    bool closed = pool->record.state == POOL_SHUTDOWN || pool->record.state == POOL_STOP;
    if (!closed || pool->unfinished || !TAILQ_EMPTY(&pool->all_workers))
        return;
    set_state(core, pool, POOL_TIDYING);
    core->underway++;
    core->effects->tidy(core->host, pool);
}

void pool_free(struct core *core, struct pool *pool)
{
    struct worker *worker, *next;
    TAILQ_FOREACH_SAFE(worker, &pool->all_workers, link, next)
        worker_free(core, worker);
    if (pool->touched)
        TAILQ_REMOVE(&core->touched, pool, touched_link);
    struct timer *timers[] = {&pool->idle_timer, &pool->mark_timer, &pool->spawn_timer,
                              &pool->tie_timer};
    for (size_t i = 0; i < COUNT_OF(timers); i++)
        timer_disarm(&core->timers, timers[i]);
    HASH_DEL(core->pools, pool);
    tenants_free(core, pool);
    queue_free(pool);
    free(pool->shares);
    pool_settings_free(&pool->record.given);
    pool_settings_free(&pool->settings);
    buffer_free(&pool->slots);
    free(pool->record.name);
    free(pool->record.tie);
    free(pool->spawn_trouble);
    free(pool);
}

static void remove_pool(struct core *core, struct pool *pool)
{
    struct worker *worker, *next;
    TAILQ_FOREACH_SAFE(worker, &pool->all_workers, link, next)
        worker_retire(core, worker);
    core->effects->remove_pool(core->host, pool);
    pool_free(core, pool);
}

void core_pool_tidied(struct core *core, struct pool *pool)
{
    core->underway--;
    set_state(core, pool, POOL_TERMINATED);
    if (pool->record.origin == ORIGIN_TIED || pool->record.origin == ORIGIN_DROPPED)
        remove_pool(core, pool);
    core_settle(core);
}

bool core_pool_remove(struct core *core, struct pool *pool, struct failure *failure)
{
    const char *name = pool->record.name;
    if (pool->unfinished)
        return fail(failure, FAILURE_CONFLICT,
                    "pool '%s' has %" PRId64 " unfinished job%s; shut it down and await it first",
                    name, pool->unfinished, pool->unfinished == 1 ? "" : "s");
    if (pool->record.state == POOL_TIDYING || pool->unsettled)
        return fail(failure, FAILURE_CONFLICT, "pool '%s' is still %s", name,
                    pool->unsettled ? "waiting for a worker to answer"
                                    : "running its on-terminated hook");
    for (const struct pool *other = core->pools; other; other = other->hh.next) {
        const char *target = pool_settings_overflow(&other->settings);
        if (target && strcmp(target, name) == 0 && pool->record.state != POOL_TERMINATED)
            return fail(failure, FAILURE_CONFLICT, "pool '%s' overflows into '%s'",
                        other->record.name, name);
    }
    remove_pool(core, pool);
    return true;
}
