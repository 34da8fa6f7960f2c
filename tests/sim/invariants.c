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

static void check_pool(struct world *world, const struct pool *pool, const struct usage *usage)
{
    int64_t workers = 0, idle = 0;
    const struct worker *worker;
    TAILQ_FOREACH(worker, &pool->all_workers, link) {
        workers += !worker->guest;
        idle += !worker->job && !worker->unsettled;
    }
    REQUIRE(world, workers == pool->workers && idle == pool->idle);
    int64_t queued = 0, busy = 0;
    for (size_t user = 0; user < pool->share_count; user++) {
        queued += pool->shares[user].queued;
        busy += pool->shares[user].busy;
    }
    const struct job *job;
    TAILQ_FOREACH(job, &pool->busy, link)
        busy--;
    REQUIRE(world, queued == pool->queued && busy == 0);
    /* Above a lowered max there are only workers that are still on their last job. */
    REQUIRE(world, workers <= pool->settings.max || idle == 0);
    bool could_start = idle || (workers < (pool->settings.core ? pool->settings.core : 1) &&
                                !timer_is_armed(&pool->spawn_timer));
    struct job *next;
    if (could_start && !pool->record.paused && core_pool_next_queued(pool, &next, 1) &&
        !next->guest)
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
