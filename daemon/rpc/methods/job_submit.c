#include "methods.h"
#include "submission.h"
#include "tpool_limits.h"

struct many_params {
    uint64_t given;
    json_t *jobs, *shared;
    bool more, partial, follows;
};

static const struct field many_rows[] = {
    {FIELD(many_params, jobs, FIELD_NESTED), .required = true},
    {FIELD(many_params, shared, FIELD_NESTED)},
    {FIELD(many_params, more, FIELD_BOOL)},
    {FIELD(many_params, partial, FIELD_BOOL)},
    {FIELD(many_params, follows, FIELD_BOOL)},
};
static const struct field_table many_table = FIELD_TABLE(many_params, many_rows);

struct submit_call {
    struct call call;
    struct submission submission;
    struct job_spec spec; /* the job, or what a batch's jobs share */
    struct many_params many;
    bool has_staged;
};

static void submit(struct call *call)
{
    struct submit_call *self = (struct submit_call *)call;
    struct failure failure;
    const struct peer *peer = &call->connection->peer;
    struct environment *environment = batch_environment(&self->spec, peer);
    batch_default_cwd(&self->spec, peer);
    struct batch *batch = self->submission.batch = batch_new(peer);
    bool added = batch_add(batch, call->core, &self->spec, environment, &failure) != NULL;
    environment_release(environment);
    if (added)
        submission_start(&self->submission, call, SUBMIT_ONE, batch);
    else
        call_fail(call, &failure);
}

static bool decode_spec(json_t *object, struct job_spec *spec, struct failure *failure)
{
    return fields_from_json((const struct field_table *[]){&job_spec_table, NULL}, (void *[]){spec},
                            object, failure);
}

static bool stage_job(struct submit_call *self, json_t *object, struct environment *shared,
                      struct failure *failure)
{
    CLEANUP(job_spec_free) struct job_spec spec = {0};
    if (!decode_spec(object, &spec, failure))
        return false;
    struct environment *own =
        GIVEN(&spec, SPEC_ENV) ? batch_environment(&spec, &self->call.connection->peer) : NULL;
    fields_fill(&job_spec_table, &spec, &self->spec);
    const struct batch_entry *entry =
        batch_add(self->submission.batch, self->call.core, &spec, own ? own : shared, failure);
    environment_release(own);
    if (entry && self->many.partial && entry->parent_names)
        return fail(failure, FAILURE_INVALID, "a partial batch cannot have dependencies by name");
    return entry != NULL;
}

static bool stage_jobs(struct submit_call *self, long *culprit, struct failure *failure)
{
    if (!json_is_array(self->many.jobs))
        return fail(failure, FAILURE_INVALID, "jobs: expected a list");
    if (self->many.partial && (self->many.more || self->submission.batch->count))
        return fail(failure, FAILURE_INVALID, "a partial batch cannot be staged with 'more'");
    if (self->many.follows && !self->many.partial)
        return fail(failure, FAILURE_INVALID, "'follows' is for a partial batch");
    if (!decode_spec(self->many.shared, &self->spec, failure))
        return fail_within(failure, "shared");
    struct environment *shared = batch_environment(&self->spec, &self->call.connection->peer);
    batch_default_cwd(&self->spec, &self->call.connection->peer);
    bool ok = true;
    for (size_t i = 0; ok && i < json_array_size(self->many.jobs); i++) {
        *culprit = (long)self->submission.batch->count;
        ok = stage_job(self, json_array_get(self->many.jobs, i), shared, failure);
    }
    environment_release(shared);
    return ok;
}

static bool may_stay_staged(const struct submit_call *self, struct failure *failure)
{
    size_t bytes = self->submission.batch->bytes;
    const struct connection *other;
    TAILQ_FOREACH(other, &self->call.rpc->connections, link)
        bytes += other->staged ? other->staged->bytes : 0;
    return bytes <= LIMIT_ALL_STAGED_BYTES ||
           fail(failure, FAILURE_LIMIT, "the staged batches of all clients may take %d MiB at most",
                LIMIT_ALL_STAGED_BYTES >> 20);
}

static void submit_many(struct call *call)
{
    struct submit_call *self = (struct submit_call *)call;
    struct connection *connection = call->connection;
    struct batch *batch = self->submission.batch =
        connection->staged ? connection->staged : batch_new(&connection->peer);
    connection->staged = NULL;
    self->has_staged = true;
    self->submission.number = ++connection->batch_calls;
    self->submission.follows = self->many.follows;
    struct failure failure;
    long culprit = -1;
    if (!stage_jobs(self, &culprit, &failure)) {
        call_fail_job(call, &failure, culprit);
    } else if (self->many.more && !may_stay_staged(self, &failure)) {
        call_fail(call, &failure);
    } else if (self->many.more) {
        connection->staged = batch;
        self->submission.batch = NULL;
        call_reply(call, json_pack("{sI}", "staged", (json_int_t)batch->count));
    } else {
        submission_start(&self->submission, call, self->many.partial ? SUBMIT_PREFIX : SUBMIT_ALL,
                         batch);
    }
}

static void release(struct call *call)
{
    submission_release(&((struct submit_call *)call)->submission);
}

static void release_many(struct call *call)
{
    struct submit_call *self = (struct submit_call *)call;
    /* Its parameters were refused, so what is staged would lack its jobs. */
    if (!self->has_staged) {
        batch_free(call->connection->staged);
        call->connection->staged = NULL;
        call->connection->batch_calls++;
    }
    job_spec_free(&self->spec);
    release(call);
}

#define OPTIONS RECORD(submit_call, submission.options, submit_options_table)

const struct method method_job_submit = {
    METHOD("job.submit", submit_call, submit),
    .records = {RECORD(submit_call, spec, job_spec_table), OPTIONS}, .release = release};
const struct method method_job_submit_many = {
    METHOD("job.submit_many", submit_call, submit_many),
    .records = {RECORD(submit_call, many, many_table), OPTIONS}, .release = release_many};
