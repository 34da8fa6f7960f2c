#include "need.h"
#include "strlist.h"
#include "world.h"

struct usage {
    int gpus[GPUS];
    int64_t gpu_count, cpu_count;
};

static void add_units(struct usage *usage, const struct buffer *units)
{
    STRLIST_FOREACH(item, units) {
        if (item[3] == '#')
            usage->cpu_count += item[4] - '0';
        for (const char *at = item + 3; item[3] == '=' && *at; at += 2) {
            usage->gpus[at[1] - '0']++;
            usage->gpu_count++;
        }
    }
}

void check_start(struct world *world, const struct job *job)
{
    const struct fact *fact = &world->facts[job->id];
    REQUIRE(world, fact->is_stored && fact->row.marked_in == world->boot);
    REQUIRE(world, world->steady >= fact->not_before);
    REQUIRE(world, !job_plan(job) || !job_plan(job)->held);
    for (int i = 0; i < MOST_PARENTS && fact->parents[i]; i++) {
        const struct fact *parent = &world->facts[fact->parents[i]];
        REQUIRE(world,
                parent->has_ended && (fact->on_any_end || parent->row.state == JOB_SUCCEEDED));
    }
    const struct process *process = job->run->worker->host;
    REQUIRE(world, !process->is_pending);
    REQUIRE(world, !process->launcher || !world->core->is_shared ||
                       process->owner == job_owner(world->core, job));
    REQUIRE(world, !process->ends || !job_plan(job) ||
                       job->run->worker->since + job_plan(job)->timeout < process->ends);
    struct usage usage = {0};
    add_units(&usage, &job->run->units);
    for (const struct process *other = world->processes;
         other < world->processes + world->process_count; other++) {
        if (!other->is_alive || !other->job)
            continue;
        REQUIRE(world, other->job != job->id && other != job->run->worker->host);
        REQUIRE(world,
                other->pool != world_pool_number(job->pool) || other->slot != job->run->slot);
        add_units(&usage, &other->units);
    }
    REQUIRE(world, usage.cpu_count <= CPUS && usage.gpus[0] <= 1 && usage.gpus[1] <= 1 &&
                       usage.gpus[2] <= 1);
}

/* One with needs may be held back for another, but only by one that ranks before it. */
static bool is_runnable(const struct world *world, const struct job *job, const struct usage *usage)
{
    struct need need;
    struct failure failure;
    if (!job_plan(job) || !job_plan(job)->need.size)
        return true;
    need_parse(job_plan(job)->need.data, &need, &failure);
    for (size_t i = 0; i < world->core->starved_count; i++) {
        const struct job *other = world->core->starved[i];
        const struct user *users = world->core->users;
        if (other->user != job->user
                ? users[other->user].turn <= users[job->user].turn
                : other->priority > job->priority ||
                      (other->priority == job->priority && other->id < job->id))
            return false;
    }
    return need.count <= (*need.name == 'g' ? GPUS - usage->gpu_count : CPUS - usage->cpu_count);
}

/* Whether a runnable job has a worker to take it, or one should have been started for it. */
static bool has_place(const struct core *core, const struct job *job)
{
    const struct pool *pool = job->pool;
    uid_t owner = job_owner(core, job);
    const struct worker *worker;
    TAILQ_FOREACH(worker, &pool->idle_workers, idle_link)
        if (!worker->tenant || !core->is_shared || worker->tenant->uid == owner)
            return true;
    const struct tenant *tenant;
    LIST_FOREACH(tenant, &pool->launch.tenants, link)
        if ((!core->is_shared || tenant->uid == owner) &&
            (tenant->pending || timer_is_armed(&tenant->backoff)))
            return false;
    return (pool->idle || pool->workers < (pool->settings.core ? pool->settings.core : 1)) &&
           !timer_is_armed(&pool->spawn_timer);
}

static void check_pool(struct world *world, const struct pool *pool, const struct usage *usage)
{
    int64_t workers = 0, idle = 0, pending = 0, awaited = 0;
    const struct worker *worker;
    TAILQ_FOREACH(worker, &pool->all_workers, link) {
        workers += !worker->guest;
        bool is_pending = ((struct process *)worker->host)->is_pending;
        idle += !worker->job && !worker->unsettled && !is_pending;
        pending += is_pending && !worker->guest;
        awaited += is_pending && !worker->guest && !worker->standby && !pool->settings.prestart;
    }

    int64_t queued = 0, busy = 0;
    for (size_t user = 0; user < pool->share_count; user++) {
        queued += pool->shares[user].queued;
        busy += pool->shares[user].busy;
    }
    const struct job *job;
    TAILQ_FOREACH(job, &pool->busy, link)
        busy--;
    REQUIRE(world, queued == pool->queued && busy == 0);
    REQUIRE(world,
            workers == pool->workers && idle == pool->idle && pending == pool->launch.pending);
    REQUIRE(world, awaited <= (pool->record.paused ? 0 : pool->queued));
    /* Above a lowered max there are only workers that are still on their last job. */
    REQUIRE(world, workers <= pool->settings.max || idle == 0);
    struct job *next;
    if (!pool->record.paused && core_pool_next_queued(pool, &next, 1) && !next->guest &&
        has_place(world->core, next))
        REQUIRE(world, !is_runnable(world, next, usage));
    REQUIRE(world, pool->record.state < POOL_TIDYING || pool->unfinished == 0);
    const struct job_run *oldest = TAILQ_FIRST(&pool->spare_marks);
    REQUIRE(world, !oldest || world->steady - oldest->marked_at <= 100 * MILLISECOND);
}

void check_world(struct world *world)
{
    struct usage usage = {0};
    const struct job *job;
    for (const struct pool *pool = world->core->pools; pool; pool = pool->hh.next)
        TAILQ_FOREACH(job, &pool->busy, link)
            add_units(&usage, &job->run->units);
    for (const struct pool *pool = world->core->pools; pool; pool = pool->hh.next)
        check_pool(world, pool, &usage);
}
