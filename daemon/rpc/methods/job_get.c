/* job.get and job.await. */
#include "access.h"
#include "job_json.h"
#include "methods.h"
#include "waiter.h"

#include <inttypes.h>

struct get_params {
    uint64_t given;
    int64_t id, attempt, timeout;
    bool env, output;
};

#define ID_ROW                                                                                     \
    {                                                                                              \
        FIELD(get_params, id, FIELD_INT), .required = true, .min = 1                               \
    }

static const struct field get_rows[] = {ID_ROW,
                                        {FIELD(get_params, attempt, FIELD_INT), .min = 1},
                                        {FIELD(get_params, env, FIELD_BOOL)},
                                        {FIELD(get_params, output, FIELD_BOOL)}};
static const struct field_table get_table = FIELD_TABLE(get_params, get_rows);

enum {
    AWAIT_TIMEOUT = 1,
};
static const struct field await_rows[] = {
    ID_ROW,
    [AWAIT_TIMEOUT] = {FIELD(get_params, timeout, FIELD_DURATION)},
    {FIELD(get_params, output, FIELD_BOOL)}};
static const struct field_table await_table = FIELD_TABLE(get_params, await_rows);

struct get_call {
    struct call call;
    struct get_params params;
    enum read_parts parts;
    struct job_record record;
    struct waiter waiter;
    bool is_read;
};

/* A job's size is not known before it is read, so it is here that a run of large ones stops. */
static void read_job(struct db *db, struct call *call)
{
    struct get_call *self = (struct get_call *)call;
    self->is_read = call->connection->fetched_bytes < CALL_LARGE_WEIGHT;
    if (self->is_read)
        db_job_read(db, self->params.id, self->params.attempt, self->parts, &self->record);
    call->connection->fetched_bytes += self->record.bytes;
}

static void fetch(struct call *call);

/* Anyone may see that a job holds a place. */
static bool only_looks(const struct get_call *self)
{
    return self->parts == READ_DEPENDENCIES;
}

static void answer(struct call *call)
{
    struct get_call *self = (struct get_call *)call;
    if (!self->is_read) {
        call_defer(call, fetch);
        return;
    }
    struct failure failure;
    if (self->record.exists && !only_looks(self) &&
        !access_check_owner(call, self->params.id, self->record.owner, &failure)) {
        call_fail(call, &failure);
        return;
    }
    const struct job *live = core_job(call->core, self->params.id);
    if (live && live->state == JOB_RUNNING &&
        self->params.attempt == job_attempts_ended(live) + 1) {
        self->params.attempt = 0;
        self->parts &= ~READ_ONE_ATTEMPT;
    }
    if (!self->record.exists) {
        fail_unknown_job(&failure, self->params.id);
        call_fail(call, &failure);
    } else if (self->params.attempt && !self->record.has_report) {
        call_refuse(call, FAILURE_INVALID, "attempt: job %" PRId64 " has no attempt %" PRId64,
                    self->params.id, self->params.attempt);
    } else {
        call_reply(call, job_to_json(call, &self->record, self->parts));
    }
}

static void fetch(struct call *call)
{
    struct get_call *self = (struct get_call *)call;
    self->parts |= (self->params.env ? READ_ENVIRONMENT : 0) |
                   (self->params.output ? READ_OUTPUT : 0) |
                   (self->params.attempt ? READ_ONE_ATTEMPT : 0);
    call_store(call, STORE_READ, read_job, answer);
}

static void get(struct call *call)
{
    ((struct get_call *)call)->parts = READ_DEPENDENCIES;
    fetch(call);
}

static void on_news(struct waiter *waiter, struct job_news news)
{
    if (news.kind == NEWS_ENDED)
        call_wake(&CONTAINER_OF(waiter, struct get_call, waiter)->call, fetch);
}

static void time_out(struct call *call)
{
    int64_t id = ((struct get_call *)call)->params.id;
    const struct job *job = core_job(call->core, id);
    if (job)
        call_refuse(call, FAILURE_TIMEOUT, "job %" PRId64 " is still %s", id,
                    job_state_names[job->state]);
    else
        fetch(call);
}

static void await(struct call *call)
{
    struct get_call *self = (struct get_call *)call;
    const struct job *job = core_job(call->core, self->params.id);
    struct failure failure;
    bool has_timeout = GIVEN(&self->params, AWAIT_TIMEOUT);
    if (self->params.id >= call->core->next_id) {
        fail_unknown_job(&failure, self->params.id);
        call_fail(call, &failure);
    } else if (!job) {
        fetch(call);
    } else if (!access_check_unfinished(call, job->id, &failure) ||
               (!(has_timeout && self->params.timeout == 0) &&
                !connection_awaits(call->connection, job, &failure))) {
        call_fail(call, &failure);
    } else {
        if (has_timeout)
            call_set_timeout(call, self->params.timeout, time_out);
        connection_want_job(call->connection, job->id);
        waiter_set(call->rpc, &self->waiter, job->id, on_news);
        call_park(call);
    }
}

static void release(struct call *call)
{
    struct get_call *self = (struct get_call *)call;
    waiter_clear(call->rpc, &self->waiter);
    call->connection->fetched_bytes -= self->record.bytes;
    job_record_free(&self->record);
}

const struct method method_job_get = {METHOD("job.get", get_call, get),
                                      .records = {RECORD(get_call, params, get_table)},
                                      .release = release};
const struct method method_job_await = {METHOD("job.await", get_call, await),
                                        .records = {RECORD(get_call, params, await_table)},
                                        .release = release};
