/* A job's life cycle. */
#include "internal.h"

#include <sys/param.h>

#define LONGEST_BACKOFF HOUR

static void become_due(struct core *core, struct timer *timer)
{
    job_line_up(core, CONTAINER_OF(timer, struct job_extra, due_timer)->job, false);
}

struct job_extra *job_extra(struct job *job)
{
    if (!job->extra) {
        job->extra = xcalloc(1, sizeof *job->extra);
        job->extra->job = job;
        job->extra->due_timer.fire = become_due;
    }
    return job->extra;
}

struct job_run *job_run(struct job *job)
{
    if (!job->run) {
        job->run = xcalloc(1, sizeof *job->run);
        job->run->job = job;
    }
    return job->run;
}

void job_drop_run(struct core *core, struct job *job)
{
    struct job_run *run = job->run;
    if (!run)
        return;
    mark_use(job);
    loan_end(job);
    if (run->payload)
        core->effects->drop_payload(run->payload);
    buffer_free(&run->units);
    free(run->note);
    free(run);
    job->run = NULL;
}

struct job *job_new(struct core *core, struct pool *pool, int64_t id, uid_t owner, int32_t priority,
                    const struct job_plan *plan)
{
    struct job *job = job_slab_take(core);
    *job = (struct job){.id = id,
                        .pool = pool,
                        .priority = priority,
                        .phase = PHASE_NEW,
                        .state = JOB_QUEUED,
                        .user = user_place(core, owner)};
    core->users[job->user].unfinished++;
    share_open(job);
    if (plan) {
        struct job_plan *own = &job_extra(job)->plan;
        *own = *plan;
        own->need = (struct buffer){0};
        if (plan->need.size)
            buffer_append(&own->need, plan->need.data, plan->need.size);
    }
    TAILQ_INSERT_TAIL(&pool->aside, job, link);
    pool->unfinished++;
    id_map_set(&core->jobs, id, job);
    return job;
}

void job_clear(struct job *job)
{
    if (job->extra) {
        fields_free(&job_plan_table, &job->extra->plan);
        id_set_free(&job->extra->after);
        free(job->extra->dependents);
    }
    free(job->extra);
    free(job->run);
}

static const struct {
    size_t list; /* its offset in the pool; a queued job is in a lane instead */
    int state;   /* -1 keeps the one that clients last saw */
    bool underway;
} phases[] = {
    [PHASE_NEW] = {offsetof(struct pool, aside), -1},
    [PHASE_WAITING] = {offsetof(struct pool, waiting), JOB_WAITING},
    [PHASE_QUEUED] = {0, JOB_QUEUED},
    [PHASE_EVICTED] = {offsetof(struct pool, aside), JOB_QUEUED},
    [PHASE_ASSIGNED] = {offsetof(struct pool, busy), JOB_QUEUED, true},
    [PHASE_TAKEN] = {offsetof(struct pool, busy), JOB_QUEUED, true},
    [PHASE_RUNNING] = {offsetof(struct pool, busy), JOB_RUNNING, true},
    [PHASE_DOUBTED] = {offsetof(struct pool, doubted), JOB_QUEUED},
    [PHASE_ENDING] = {offsetof(struct pool, aside), -1, true},
};

static struct job_list *list_of(const struct job *job)
{
    return (struct job_list *)((char *)job->pool + phases[job->phase].list);
}

static bool holds_worker(const struct job *job)
{
    return phases[job->phase].list == offsetof(struct pool, busy);
}

static void leave_phase(struct core *core, struct job *job)
{
    if (holds_worker(job))
        user_count_busy(core, job, -1);
    if (job->phase == PHASE_QUEUED) {
        resources_set_starved(core, job, false);
        queue_remove(job);
    } else {
        TAILQ_REMOVE(list_of(job), job, link);
    }
    if (job->phase == PHASE_WAITING) {
        timer_disarm(&core->timers, &job->extra->due_timer);
        job->pool->waiting_count--;
    }
    core->underway -= phases[job->phase].underway;
    pool_touch(core, job->pool);
}

void job_enter(struct core *core, struct job *job, enum job_phase phase, bool in_front)
{
    leave_phase(core, job);
    job->phase = phase;
    if (phase == PHASE_QUEUED)
        queue_add(job, in_front);
    else
        TAILQ_INSERT_TAIL(list_of(job), job, link);
    if (holds_worker(job))
        user_count_busy(core, job, 1);
    job->pool->waiting_count += phase == PHASE_WAITING;
    core->underway += phases[phase].underway;
    if (phases[phase].state < 0 || phases[phase].state == job->state)
        return;
    job->state = (uint8_t)phases[phase].state;
    if (!job->unstored)
        core->effects->announce(core->host, job);
}

static bool is_early(const struct core *core, const struct job_plan *plan)
{
    enum core_clock clock = job_plan_clock(plan);
    return plan->due[WALL] && plan->due[clock] > core->now[clock];
}

bool core_plan_waits(const struct core *core, const struct job_plan *plan)
{
    return plan && (plan->held || is_early(core, plan));
}

bool job_is_cancelled(const struct job *job)
{
    return job->run->cancelled || job->pool->record.state == POOL_STOP;
}

/* A running job that waits for jobs may need this one, and the daemon waits for the running. */
static bool is_kept_by_draining(const struct core *core, const struct job *job)
{
    bool is_timed = job->phase == PHASE_WAITING && job->extra->plan.due[WALL];
    return core->draining && (job_is_periodic(job) || (is_timed && !loans_have_waiter(core)));
}

bool job_must_wait(const struct core *core, const struct job *job)
{
    if (!job->extra)
        return false;
    return job->extra->blockers || core_plan_waits(core, &job->extra->plan) ||
           is_kept_by_draining(core, job);
}

void job_line_up(struct core *core, struct job *job, bool in_front)
{
    if (!job_must_wait(core, job)) {
        job_enter(core, job, PHASE_QUEUED, in_front);
        return;
    }
    job_enter(core, job, PHASE_WAITING, false);
    const struct job_plan *plan = job_plan(job);
    if (is_early(core, plan))
        timer_arm(&core->timers, &job->extra->due_timer, job_plan_clock(plan),
                  plan->due[job_plan_clock(plan)]);
    else
        core->kept_due_jobs |= core->draining;
}

void jobs_queue_kept(struct core *core)
{
    struct job *job, *next;
    for (struct pool *pool = core->pools; core->kept_due_jobs && pool; pool = pool->hh.next)
        TAILQ_FOREACH_SAFE(job, &pool->waiting, link, next)
            if (!job_must_wait(core, job))
                job_line_up(core, job, false);
    core->kept_due_jobs = false;
}

void job_finish_alone(struct core *core, struct job *job, enum job_state outcome,
                      const char *reason, const void *report)
{
    if (job->run && job->run->worker)
        worker_rest(core, worker_unbind(core, job));
    job_drop_run(core, job);
    job->outcome = outcome;
    job_enter(core, job, PHASE_ENDING, false);
    core->effects->finish(core->host, job, reason, report);
}

void job_finish(struct core *core, struct job *job, enum job_state outcome, const char *reason,
                const void *report)
{
    job_finish_alone(core, job, outcome, reason, report);
    dependents_release(core, job);
}

void core_job_retire(struct core *core, int64_t id)
{
    struct job *job = core_job(core, id);
    leave_phase(core, job);
    job->pool->unfinished--;
    core->users[job->user].unfinished--;
    id_map_set(&core->jobs, id, NULL);
    job_clear(job);
    job_slab_return(core, job);
    core_settle(core);
}

static void set_due(struct core *core, struct job_plan *plan, enum core_clock clock, int64_t when)
{
    job_plan_set_due(plan, clock, when, core->now, core->boot);
}

/* The tick after the last one before its start, so that ticks that were missed make one run. */
static void plan_next_period(struct core *core, struct job_plan *plan,
                             const int64_t started[CLOCK_COUNT])
{
    enum core_clock clock = job_plan_clock(plan);
    if (!plan->every) {
        set_due(core, plan, STEADY, core->now[STEADY] + plan->repeat_after);
        return;
    }
    int64_t missed = MAX(0, started[clock] - plan->due[clock]) / plan->every;
    set_due(core, plan, clock, plan->due[clock] + (missed + 1) * plan->every);
}

static bool plan_retry(struct core *core, struct job *job, int64_t attempts)
{
    const struct job_plan *plan = job_plan(job);
    const struct pool_settings *defaults = &job->pool->settings;
    if (attempts > (plan && GIVEN(plan, PLAN_RETRIES) ? plan->retries : defaults->retries))
        return false;
    int64_t pause = plan && GIVEN(plan, PLAN_BACKOFF) ? plan->backoff : defaults->backoff;
    for (int64_t i = 1; i < attempts && pause < LONGEST_BACKOFF; i++)
        pause = MIN(pause * 2, LONGEST_BACKOFF);
    set_due(core, &job_extra(job)->plan, STEADY, core->now[STEADY] + pause);
    return true;
}

void job_attempt_over(struct core *core, struct job *job, enum job_state state, const char *reason,
                      const void *report)
{
    int64_t attempts = job_attempts_ended(job) + 1;
    bool cancelled = job_is_cancelled(job) || state == JOB_CANCELLED, again = false;
    if (!job_is_periodic(job)) {
        again = state != JOB_SUCCEEDED && !cancelled && plan_retry(core, job, attempts);
    } else if (state != JOB_CANCELLED && (state == JOB_SUCCEEDED || job_plan(job)->keep_going)) {
        again = !cancelled && job->pool->record.state == POOL_RUNNING;
        plan_next_period(core, job_plan(job), job->run->started);
        state = JOB_CANCELLED;
        reason = cancelled ? "cancelled" : "its pool was shut down";
    }
    if (!again) {
        job_finish(core, job, state, reason, report);
        return;
    }
    job_drop_run(core, job);
    job_extra(job)->plan.attempts = attempts;
    core->effects->save(core->host, job, report);
    job_line_up(core, job, job->pool->settings.type == POOL_SINGLE && !job_is_periodic(job));
}
