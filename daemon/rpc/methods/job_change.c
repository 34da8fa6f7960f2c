/* The methods that change the jobs of a selection. They go a slice at a time, each synced before
 * the next, and answer when every job has come to rest. */
#include "methods.h"
#include "selection.h"
#include "waiter.h"

#include <signal.h>

enum {
    SLICE_JOBS = 256,
};

struct change_params {
    uint64_t given;
    int64_t grace, signal, priority;
    char *to;
    bool if_queued;
};

enum {
    CANCEL_GRACE,
};
static const struct field cancel_rows[] = {
    [CANCEL_GRACE] = {FIELD(change_params, grace, FIELD_DURATION)},
    {FIELD(change_params, if_queued, FIELD_BOOL)}};
static const struct field_table cancel_table = FIELD_TABLE(change_params, cancel_rows);
static const struct field signal_rows[] = {
    {FIELD(change_params, signal, FIELD_INT), .required = true, .min = 1, .max = NSIG - 1}};
static const struct field_table signal_table = FIELD_TABLE(change_params, signal_rows);
enum {
    SET_PRIORITY,
};
static const struct field set_rows[] = {[SET_PRIORITY] = {FIELD(change_params, priority, FIELD_INT),
                                                          .min = INT32_MIN, .max = INT32_MAX},
                                        {FIELD(change_params, to, FIELD_NAME)}};
static const struct field_table set_table = FIELD_TABLE(change_params, set_rows);

struct change_call;

struct change {
    /* False leaves the job alone. NULL deletes finished jobs instead. */
    bool (*apply)(struct change_call *self, struct job *job);
    bool (*is_at_rest)(const struct job *job);
    /* Refuses the whole call before anything is changed. */
    bool (*check)(struct change_call *self, const struct job *job, struct failure *failure);
    /* So that a change to one job does not start or skip another that is about to be changed. */
    bool newest_first;
};

enum {
    CHANGED,
    FINISHED,
    RUNNING,
    PENDING,
    OUTCOME_COUNT,
};

struct change_call {
    struct selection selection;
    struct change_params params;
    const struct change *change;
    size_t done;
    struct id_set outcomes[OUTCOME_COUNT], doomed, restless;
    struct waiter waiter;
};

static void answer(struct change_call *self)
{
    static const char *const names[] = {"changed", "finished", "running", "pending"};
    json_t *result = json_object();
    for (int i = 0; i < OUTCOME_COUNT; i++) {
        id_set_normalize(&self->outcomes[i]);
        json_object_set_new(result, names[i], id_set_to_json(&self->outcomes[i]));
    }
    call_reply(&self->selection.call, result);
}

static void await_rest(struct call *call);

static void on_news(struct waiter *waiter, struct job_news news)
{
    call_wake(&CONTAINER_OF(waiter, struct change_call, waiter)->selection.call, await_rest);
}

static void await_rest(struct call *call)
{
    struct change_call *self = (struct change_call *)call;
    while (self->restless.count) {
        struct id_range *range = &self->restless.ranges[self->restless.count - 1];
        const struct job *job = core_job(call->core, range->last);
        if (job && !self->change->is_at_rest(job)) {
            waiter_set(call->rpc, &self->waiter, job->id, on_news);
            call_park(call);
            return;
        }
        self->restless.count -= range->last-- == range->first;
    }
    answer(self);
}

static void change_job(struct change_call *self, const struct scanned_job *selected)
{
    struct job *job = core_job(self->selection.call.core, selected->id);
    bool changed =
        self->change->apply ? job && self->change->apply(self, job) : !job && !selected->forgotten;
    int left_alone = !job || job->phase == PHASE_ENDING ? FINISHED
                     : job->state == JOB_RUNNING        ? RUNNING
                                                        : PENDING;
    id_set_add(&self->outcomes[changed ? CHANGED : left_alone], selected->id);
    if (changed && !self->change->apply)
        id_set_add(&self->doomed, selected->id);
    if (changed && self->change->is_at_rest)
        id_set_add(&self->restless, selected->id);
}

static void delete_doomed(struct db *db, struct call *call)
{
    db_jobs_delete(db, &((struct change_call *)call)->doomed);
}

static void change_slice(struct call *call)
{
    struct change_call *self = (struct change_call *)call;
    const struct selection *selection = &self->selection;
    if (self->done == selection->count) {
        /* The wait may be long. */
        free(self->selection.jobs);
        self->selection.jobs = NULL;
        await_rest(call);
        return;
    }
    self->doomed.count = 0;
    for (int left = SLICE_JOBS; left && self->done < selection->count; left--, self->done++)
        change_job(self,
                   &selection->jobs[self->change->newest_first ? selection->count - 1 - self->done
                                                               : self->done]);
    if (self->change->apply)
        call_sync(call, change_slice);
    else
        call_store(call, STORE_DELETE, delete_doomed, change_slice);
}

static void selected(struct call *call)
{
    struct change_call *self = (struct change_call *)call;
    struct failure failure;
    for (size_t i = 0; self->change->check && i < self->selection.count; i++) {
        const struct job *job = core_job(call->core, self->selection.jobs[i].id);
        if (job && job->state != JOB_RUNNING && !self->change->check(self, job, &failure)) {
            call_fail(call, &failure);
            return;
        }
    }
    change_slice(call);
}

static void begin(struct call *call, const struct change *change)
{
    ((struct change_call *)call)->change = change;
    selection_run((struct selection *)call, selected);
}

static void release(struct call *call)
{
    struct change_call *self = (struct change_call *)call;
    for (int i = 0; i < OUTCOME_COUNT; i++)
        id_set_free(&self->outcomes[i]);
    id_set_free(&self->doomed);
    id_set_free(&self->restless);
    waiter_clear(call->rpc, &self->waiter);
    selection_release(call);
}

static bool cancel_job(struct change_call *self, struct job *job)
{
    int64_t grace = GIVEN(&self->params, CANCEL_GRACE) ? self->params.grace : DEFAULT_GRACE;
    return core_job_cancel(self->selection.call.core, job, self->params.if_queued, grace,
                           "cancelled");
}

static bool is_gone(const struct job *job)
{
    return false;
}

static bool hold_job(struct change_call *self, struct job *job)
{
    return core_job_hold(self->selection.call.core, job, true);
}

static bool release_job(struct change_call *self, struct job *job)
{
    return core_job_hold(self->selection.call.core, job, false);
}

static bool is_suspended(const struct job *job)
{
    return job->phase != PHASE_RUNNING || job->run->suspended || job->run->cancelled;
}

static bool is_resumed(const struct job *job)
{
    return job->phase != PHASE_RUNNING || !job->run->suspended;
}

static bool suspend_job(struct change_call *self, struct job *job)
{
    if (job->phase == PHASE_RUNNING)
        self->selection.call.rpc->setup.host->suspend(job,
                                                      self->change->is_at_rest == is_suspended);
    return job->phase == PHASE_RUNNING;
}

static bool signal_job(struct change_call *self, struct job *job)
{
    if (job->phase == PHASE_RUNNING)
        self->selection.call.rpc->setup.host->signal(job, (int)self->params.signal);
    return job->phase == PHASE_RUNNING;
}

static int32_t new_priority(const struct change_call *self, const struct job *job)
{
    return GIVEN(&self->params, SET_PRIORITY) ? (int32_t)self->params.priority : job->priority;
}

/* NULL where the job cannot go there. */
static struct pool *new_pool(const struct change_call *self, const struct job *job,
                             struct failure *failure)
{
    struct core *core = self->selection.call.core;
    struct pool *pool =
        self->params.to ? core_find_pool(core, self->params.to, failure) : job->pool;
    bool fits = pool && (pool == job->pool || core_check_open(core, pool, failure)) &&
                core_check_job(core, pool, new_priority(self, job), job_plan(job), failure);
    return fits ? pool : NULL;
}

static bool check_set(struct change_call *self, const struct job *job, struct failure *failure)
{
    return new_pool(self, job, failure) != NULL;
}

static bool set_job(struct change_call *self, struct job *job)
{
    struct failure changed_meanwhile;
    struct pool *pool = new_pool(self, job, &changed_meanwhile);
    return pool && core_job_move(self->selection.call.core, job, pool, new_priority(self, job));
}

static void set(struct call *call)
{
    static const struct change change = {set_job, .check = check_set};
    const struct change_params *params = &((struct change_call *)call)->params;
    struct failure failure;
    if (!params->given)
        call_refuse(call, FAILURE_INVALID, "say what to change: 'priority' or 'to'");
    else if (params->to && !core_find_pool(call->core, params->to, &failure))
        call_fail(call, &failure);
    else
        begin(call, &change);
}

#define CHANGE_RECORDS(table)                                                                      \
    .records = {SELECTION_RECORD, {(table), offsetof(struct change_call, params)}},                \
    .release = release

#define CHANGE_METHOD(verb, table, ...)                                                            \
    static void handle_##verb(struct call *call)                                                   \
    {                                                                                              \
        static const struct change change = {__VA_ARGS__};                                         \
        begin(call, &change);                                                                      \
    }                                                                                              \
    const struct method method_job_##verb = {METHOD("job." #verb, change_call, handle_##verb),     \
                                             CHANGE_RECORDS(table)}

CHANGE_METHOD(cancel, &cancel_table, cancel_job, is_gone, .newest_first = true);
CHANGE_METHOD(hold, NULL, hold_job, .newest_first = true);
CHANGE_METHOD(release, NULL, release_job);
CHANGE_METHOD(suspend, NULL, suspend_job, is_suspended);
CHANGE_METHOD(resume, NULL, suspend_job, is_resumed);
CHANGE_METHOD(signal, &signal_table, signal_job);
CHANGE_METHOD(clean, NULL, NULL);
const struct method method_job_set = {METHOD("job.set", change_call, set),
                                      CHANGE_RECORDS(&set_table)};
