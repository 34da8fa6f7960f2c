/* What users do to jobs that exist. */
#include "internal.h"

bool core_job_cancel(struct core *core, struct job *job, bool if_queued, int64_t grace,
                     const char *reason)
{
    bool may_have_begun =
        !offer_recall(core, job) || job->phase == PHASE_RUNNING || job->phase == PHASE_DOUBTED;
    if (job->phase == PHASE_ENDING || (if_queued && may_have_begun))
        return false;
    if (may_have_begun) {
        job->run->cancelled = true;
        job->run->grace = grace;
        if (job->phase == PHASE_RUNNING && !job->run->worker->unsettled)
            core->effects->cancel(core->host, job);
        return true;
    }
    job_finish(core, job, JOB_CANCELLED, reason, NULL);
    core_settle(core);
    return true;
}

/* Takes it out of line so that it can be changed. */
static bool set_aside(struct core *core, struct job *job)
{
    offer_recall(core, job);
    if (job->phase != PHASE_WAITING && job->phase != PHASE_QUEUED && job->phase != PHASE_ASSIGNED)
        return false;
    if (job->phase == PHASE_ASSIGNED)
        worker_rest(core, worker_unbind(core, job));
    mark_withdraw(core, job, true);
    job_enter(core, job, PHASE_NEW, false);
    job->guest = false;
    return true;
}

static void put_back(struct core *core, struct job *job)
{
    core->effects->save(core->host, job, NULL);
    job_line_up(core, job, false);
    core_settle(core);
}

bool core_job_hold(struct core *core, struct job *job, bool held)
{
    if (held == (job->extra && job_plan(job)->held))
        return held && job->phase != PHASE_ENDING;
    if (!set_aside(core, job))
        return false;
    job_extra(job)->plan.held = held;
    put_back(core, job);
    return true;
}

bool core_job_move(struct core *core, struct job *job, struct pool *pool, int32_t priority)
{
    if (pool == job->pool && priority == job->priority)
        return job->phase != PHASE_RUNNING && job->phase != PHASE_ENDING;
    if (!set_aside(core, job))
        return false;
    TAILQ_REMOVE(&job->pool->aside, job, link);
    job->pool->unfinished--;
    job->pool = pool;
    job->priority = priority;
    share_open(job);
    pool->unfinished++;
    TAILQ_INSERT_TAIL(&pool->aside, job, link);
    put_back(core, job);
    return true;
}
