/* What users do, at random. */
#include "strlist.h"
#include "world.h"

/* Keeps the backlog such that all of it gets its turn. */
enum {
    MOST_UNFINISHED = 300,
};

static bool one_in(struct world *world, int64_t count)
{
    return world_random(world, count) == 0;
}

static struct pool *any_pool(struct world *world)
{
    return core_pool(world->core, pool_names[world_random(world, POOLS)]);
}

static struct pool_settings any_settings(struct world *world, int number)
{
    static char *const policies[] = {"abort",       "discard", "discard-oldest",
                                     "caller-runs", "block",   "overflow:d"};
    static const int64_t queues[] = {QUEUE_UNBOUNDED, QUEUE_UNBOUNDED, 0, 1, 4, 20};
    struct pool_settings settings = {
        .core = world_random(world, 4),
        .keep_alive = world_random(world, 3) * 50 * MILLISECOND,
        .queue = queues[world_random(world, COUNT_OF(queues))],
        .eager = one_in(world, 4),
        .prestart = one_in(world, 8),
        .retries = one_in(world, 4),
        .backoff = 10 * MILLISECOND,
    };
    settings.max = (settings.core ? settings.core : 1) + world_random(world, 3);
    settings.core_timeout = settings.keep_alive && one_in(world, 3);
    settings.on_full = policies[world_random(world, COUNT_OF(policies) - (number == POOLS - 1))];
    if (settings.queue == 0 && settings.on_full == policies[FULL_DISCARD_OLDEST])
        settings.queue = 2;
    if (number < 2 && !one_in(world, 10)) {
        settings.launcher = (char *)launchers[number];
        GIVE(&settings, SETTING_LAUNCHER);
    }
    static const enum pool_setting_row given[] = {
        SETTING_CORE,         SETTING_MAX,      SETTING_KEEP_ALIVE, SETTING_QUEUE,
        SETTING_EAGER,        SETTING_PRESTART, SETTING_RETRIES,    SETTING_BACKOFF,
        SETTING_CORE_TIMEOUT, SETTING_ON_FULL};
    for (size_t i = 0; i < COUNT_OF(given); i++)
        GIVE(&settings, given[i]);
    return settings;
}

void user_create_pools(struct world *world)
{
    struct failure failure;
    for (int number = 0; number < POOLS; number++)
        if (!core_pool(world->core, pool_names[number]))
            REQUIRE(world,
                    core_pool_create(world->core,
                                     &(struct pool_record){.name = (char *)pool_names[number],
                                                           .given = any_settings(world, number),
                                                           .origin = ORIGIN_CLIENT},
                                     &failure));
}

static struct job_plan *any_plan(struct world *world, struct fact *fact)
{
    static const char *const needs[] = {"gpu", "gpu=2", "gpu=3", "cpu=2", "cpu=6"};
    CLEANUP(job_spec_free) struct job_spec spec = {.hold = one_in(world, 100)};
    if (one_in(world, 8)) {
        strlist_add(&spec.need, needs[world_random(world, COUNT_OF(needs))]);
        GIVE(&spec, SPEC_NEED);
    }
    if (one_in(world, 20)) {
        spec.timeout = world_random(world, MINUTE);
        GIVE(&spec, SPEC_TIMEOUT);
    }
    int64_t delay = one_in(world, 10) ? 1 + world_random(world, 200 * MILLISECOND) : 0;
    if (delay && one_in(world, 2))
        spec.at = world->wall + delay;
    else
        spec.delay = delay;
    fact->not_before = world->steady + delay;
    if (one_in(world, 300))
        *(one_in(world, 2) ? &spec.every : &spec.repeat_after) = 20 * MILLISECOND;
    return job_plan_new(&spec, world->core->now, world->boot);
}

static int64_t recent_job(struct world *world)
{
    int64_t id = world->fact_count - world_random(world, one_in(world, 2) ? 8 : MOST_UNFINISHED);
    return id > 0 ? id : 0;
}

static void admit(struct world *world, struct pool *pool, enum verdict verdict,
                  const struct job_plan *plan, struct fact *fact)
{
    struct job *job = core_job_create(
        world->core, pool, world_owner(world->core->next_id),
        one_in(world, world->is_brisk ? 500 : 5) ? (int32_t)world_random(world, 5) - 2 : 0, plan);
    fact->waiters = (int)world_random(world, 3);
    world->waiting += fact->waiters;
    size_t insert_at = world->writes.size;
    world_insert(world, job, fact);
    for (int i = 0; i < MOST_PARENTS && fact->parents[i]; i++)
        core_job_depend(world->core, job, fact->parents[i], fact->on_any_end,
                        world->facts[fact->parents[i]].row.state);
    int64_t evicted = core_job_place(world->core, job, verdict);
    ((struct write *)(world->writes.data + insert_at))->serial = evicted;
}

void user_submit_spec(struct world *world, struct pool *pool, const struct job_spec *spec)
{
    struct job_plan *plan = job_plan_new(spec, world->core->now, world->boot);
    admit(world, pool, VERDICT_ACCEPT, plan, &(struct fact){0});
    job_plan_free(plan);
}

void user_submit(struct world *world)
{
    struct pool *pool = any_pool(world);
    struct failure failure;
    if (world->core->jobs.count >= MOST_UNFINISHED || !core_check_open(world->core, pool, &failure))
        return;
    struct fact fact = {.on_any_end = one_in(world, 2)};
    for (int i = 0; i < MOST_PARENTS && one_in(world, world->is_brisk ? 100 : 6); i++) {
        int64_t parent = recent_job(world);
        if (!parent || !world->facts[parent].is_stored)
            break;
        fact.parents[i] = parent;
    }
    struct job_plan *plan = world->is_brisk && !one_in(world, 200) ? NULL : any_plan(world, &fact);
    enum verdict verdict =
        fact.parents[0] || core_plan_waits(world->core, plan)
            ? VERDICT_ACCEPT
            : core_route(world->core, &pool, world_owner(world->core->next_id), &failure);
    if (verdict != VERDICT_REFUSE && verdict != VERDICT_BLOCK)
        admit(world, pool, verdict, plan, &fact);
    job_plan_free(plan);
}

static void await_from_inside(struct world *world, const struct job *awaited)
{
    struct job *waiter = TAILQ_FIRST(&awaited->pool->busy);
    struct failure failure;
    if (waiter && waiter->phase == PHASE_RUNNING)
        core_job_await(world->core, waiter, awaited, &failure);
}

void user_change_job(struct world *world)
{
    struct job *job = core_job(world->core, recent_job(world));
    struct pool *pool = any_pool(world);
    if (!job || job->unstored)
        return;
    free(core_job_explain(world->core, job));
    int64_t choice = world_random(world, 6);
    if (choice == 0)
        core_job_cancel(world->core, job, one_in(world, 2), SECOND, "cancelled");
    else if (choice <= 3)
        core_job_hold(world->core, job, choice == 1);
    else if (choice == 4 && pool->record.state == POOL_RUNNING)
        core_job_move(world->core, job, pool, (int32_t)world_random(world, 3));
    else
        await_from_inside(world, job);
}

static void let_jobs_end(struct world *world, const struct pool *only)
{
    for (int64_t id = world->oldest_unfinished; id <= world->fact_count; id++) {
        struct job *job = core_job(world->core, id);
        if (job && (!only || job->pool == only))
            core_job_hold(world->core, job, false);
        if (job && !only && job_is_periodic(job))
            core_job_cancel(world->core, job, false, SECOND, "cancelled");
    }
}

void user_change_pool(struct world *world)
{
    struct pool *pool = any_pool(world);
    struct pool_settings settings = any_settings(world, world_pool_number(pool));
    struct failure failure;
    int64_t choice = world_random(world, 20);
    if (pool->record.state == POOL_TERMINATED) {
        REQUIRE(world, core_pool_remove(world->core, pool, &failure));
        user_create_pools(world);
    } else if (choice == 0) {
        core_pool_shutdown(world->core, pool, one_in(world, 2), NULL);
    } else if (choice < 8) {
        REQUIRE(world, core_pool_configure(world->core, pool, &settings, ORIGIN_CLIENT, &failure));
    } else if (choice < 10) {
        core_pool_prestart(world->core, pool, 1);
    } else {
        core_pool_pause(world->core, pool, choice == 10);
        let_jobs_end(world, pool);
    }
}

void user_let_everything_end(struct world *world)
{
    world->spawning_fails = false;
    let_jobs_end(world, NULL);
    for (struct pool *pool = world->core->pools; pool; pool = pool->hh.next)
        core_pool_pause(world->core, pool, false);
}
