/* A new daemon takes over. A job with a mark is in doubt until every worker of its pool has said
 * what it began. */
#include "internal.h"

struct job *core_job_restore(struct core *core, struct pool *pool, int64_t id, uid_t owner,
                             int32_t priority, const struct job_plan *plan, int64_t marked_in)
{
    struct job *job = job_new(core, pool, id, owner, priority, plan);
    if (plan && plan->due[WALL] && plan->boot != core->boot) {
        job_plan_set_due(job_plan(job), WALL, plan->due[WALL], core->now, core->boot);
        job_plan(job)->on_wall = plan->on_wall;
    }
    if (marked_in) {
        job_run(job)->from_other_boot = marked_in != core->boot;
        memcpy(job->run->started, core->now, sizeof core->now);
        job_enter(core, job, PHASE_DOUBTED, false);
    }
    return job;
}

void core_place_restored(struct core *core)
{
    for (struct pool *pool = core->pools; pool; pool = pool->hh.next)
        for (struct job *job; (job = TAILQ_FIRST(&pool->aside)) && job->phase == PHASE_NEW;)
            if (!dependency_skip_if_doomed(core, job))
                job_line_up(core, job, false);
}

struct worker *core_worker_found(struct core *core, struct pool *pool, int64_t number, bool guest,
                                 void *host)
{
    struct worker *worker = worker_new(core, pool, number, guest);
    worker->host = host;
    worker->unsettled = worker->proven = true;
    pool->unsettled++;
    if (number > pool->last_worker_number)
        pool->last_worker_number = number;
    return worker;
}

void core_worker_began(struct core *core, struct worker *worker, int64_t id, int64_t attempt,
                       int64_t slot, const struct buffer *units, int64_t started)
{
    struct job *job = core_job(core, id);
    if (!job || worker->job || job->phase != PHASE_DOUBTED ||
        job_attempts_ended(job) + 1 != attempt)
        return;
    worker_bind(worker, job, slot);
    job->guest = worker->guest;
    job->run->started[WALL] = started;
    job->run->started[STEADY] = started - core->now[WALL] + core->now[STEADY];
    if (units->size)
        buffer_append(&job->run->units, units->data, units->size);
    resources_account(core, job, true);
    job_enter(core, job, PHASE_RUNNING, false);
}

void core_worker_adopted(struct core *core, struct worker *worker)
{
    struct pool *pool = worker->pool;
    worker->unsettled = false;
    pool->unsettled--;
    if (pool->workers > pool->largest)
        pool->largest = pool->workers;
    if (!worker->job)
        worker_rest(core, worker);
    else if (job_is_cancelled(worker->job))
        core_job_cancel(core, worker->job, false,
                        worker->job->run->cancelled ? worker->job->run->grace : DEFAULT_GRACE,
                        NULL);
    pool_touch(core, pool);
    core_settle(core);
}

void recovery_resolve_doubts(struct core *core, struct pool *pool)
{
    for (struct job *job; !pool->unsettled && (job = TAILQ_LAST(&pool->doubted, job_list));) {
        if (job->run->from_other_boot) {
            job_attempt_over(core, job, JOB_LOST, NULL, core->effects->lost_report);
        } else if (job_is_cancelled(job)) {
            job_finish(core, job, JOB_CANCELLED, "cancelled", NULL);
        } else {
            mark_withdraw(core, job, false);
            job_line_up(core, job, true);
        }
    }
}

void core_recovered(struct core *core)
{
    core->holds--;
    for (struct pool *pool = core->pools; pool; pool = pool->hh.next)
        pool_touch(core, pool);
    core_settle(core);
    for (struct pool *pool = core->pools; pool; pool = pool->hh.next)
        core_pool_prestart(core, pool, pool->settings.prestart ? INT64_MAX : 0);
}
