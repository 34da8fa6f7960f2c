#include "internal.h"

struct core *core_new(const struct core_effects *effects, void *host, int64_t cpus, int64_t boot,
                      int64_t next_id)
{
    struct core *core = xmalloc(sizeof *core);
    *core = (struct core){.effects = effects,
                          .host = host,
                          .cpus = cpus,
                          .boot = boot,
                          .next_id = next_id,
                          .holds = 1};
    TAILQ_INIT(&core->touched);
    return core;
}

static void release_job(void *job)
{
    job_clear(job);
}

static void drop_runs(struct core *core, struct pool *pool)
{
    struct job *job;
    TAILQ_FOREACH(job, &pool->busy, link)
        job_drop_run(core, job);
    while (!TAILQ_EMPTY(&pool->spare_marks))
        mark_withdraw(core, TAILQ_FIRST(&pool->spare_marks)->job, true);
}

void core_free(struct core *core)
{
    struct pool *pool, *next;
    HASH_ITER(hh, core->pools, pool, next) {
        drop_runs(core, pool);
        pool_free(core, pool);
    }
    id_map_clear(&core->jobs, release_job);
    job_slabs_free(core);
    resources_free(core);
    free(core->starved);
    free(core->users);
    free(core);
}

void core_set_time(struct core *core, int64_t steady, int64_t wall)
{
    core->now[STEADY] = steady;
    core->now[WALL] = wall;
}

int64_t core_next_timer(struct core *core, enum core_clock clock)
{
    const struct timer *first = timers_first(&core->timers, clock);
    return first ? first->when : TIME_NEVER;
}

void core_run_timers(struct core *core)
{
    for (enum core_clock clock = 0; clock < CLOCK_COUNT; clock++) {
        for (struct timer *timer;
             (timer = timers_first(&core->timers, clock)) && timer->when <= core->now[clock];) {
            timer_disarm(&core->timers, timer);
            timer->fire(core, timer);
        }
    }
    core_settle(core);
}

struct job *core_job(const struct core *core, int64_t id)
{
    return id_map_get(&core->jobs, id);
}

struct pool *core_pool(const struct core *core, const char *name)
{
    struct pool *pool;
    HASH_FIND_STR(core->pools, name, pool);
    return pool;
}

void pool_touch(struct core *core, struct pool *pool)
{
    if (!pool->touched)
        TAILQ_INSERT_TAIL(&core->touched, pool, touched_link);
    pool->touched = true;
}

void core_settle(struct core *core)
{
    for (struct pool *pool; !core->holds && (pool = TAILQ_FIRST(&core->touched));) {
        TAILQ_REMOVE(&core->touched, pool, touched_link);
        pool->touched = false;
        recovery_resolve_doubts(core, pool);
        dispatch_pool(core, pool);
        pool_check_drained(core, pool);
    }
}

void core_drain(struct core *core, bool now)
{
    core->draining = true;
    core->holds++;
    for (struct pool *pool = core->pools; now && pool; pool = pool->hh.next)
        pool_cancel_jobs(core, pool, false, "the daemon was shut down", NULL);
    core->holds--;
    core_settle(core);
}

void core_halt(struct core *core)
{
    core->holds++;
    for (struct pool *pool = core->pools; pool; pool = pool->hh.next) {
        struct job *job, *next;
        TAILQ_FOREACH_SAFE(job, &pool->busy, link, next) {
            if (job->phase == PHASE_ASSIGNED) {
                worker_rest(core, worker_unbind(core, job));
                mark_withdraw(core, job, false);
                job_enter(core, job, PHASE_QUEUED, true);
            }
        }
        marks_withdraw_spare(core, pool, TIME_NEVER);
    }
}
