/* job.output and job.input. */
#include "access.h"
#include "bytes_json.h"
#include "job_json.h"
#include "methods.h"
#include "tpool_limits.h"
#include "waiter.h"

#include <inttypes.h>
#include <sys/param.h>
#include <unistd.h>

struct output_params {
    uint64_t given;
    int64_t offsets[STREAM_COUNT], id, attempt;
    bool wait, descriptor;
};

static const struct field output_rows[] = {
    [STREAM_STDOUT] = {"stdout", FIELD_INT, offsetof(struct output_params, offsets[STREAM_STDOUT])},
    [STREAM_STDERR] = {"stderr", FIELD_INT, offsetof(struct output_params, offsets[STREAM_STDERR])},
    {FIELD(output_params, id, FIELD_INT), .required = true, .min = 1},
    {FIELD(output_params, attempt, FIELD_INT), .min = 1},
    {FIELD(output_params, wait, FIELD_BOOL)},
    {FIELD(output_params, descriptor, FIELD_BOOL)},
};
static const struct field_table output_table = FIELD_TABLE(output_params, output_rows);

struct output_call {
    struct call call;
    struct output_params params;
    struct waiter waiter;
    bool has_news;
    struct job_record record, latest;
    struct output_piece pieces[STREAM_COUNT];
    int pieces_read;
};

static void drop_reading(struct output_call *self)
{
    job_record_free(&self->record);
    job_record_free(&self->latest);
    while (self->pieces_read) {
        struct output_piece *piece = &self->pieces[--self->pieces_read];
        buffer_free(&piece->data);
        if (piece->file >= 0)
            close(piece->file);
    }
}

static void read_output(struct db *db, struct call *call)
{
    struct output_call *self = (struct output_call *)call;
    struct output_params *params = &self->params;
    db_job_read(db, params->id, params->attempt, READ_OUTPUT, &self->record);
    params->attempt = MAX(1, self->record.attempt);
    if (job_state_is_final(self->record.state) && self->record.attempt != self->record.attempts)
        db_job_read(db, params->id, 0, 0, &self->latest);
    for (; self->pieces_read < STREAM_COUNT; self->pieces_read++) {
        enum stream stream = (enum stream)self->pieces_read;
        self->pieces[stream] = (struct output_piece){.file = -1};
        if (GIVEN(params, stream) && self->record.exists)
            db_output_read(db, &self->record, params->attempt, stream, params->offsets[stream],
                           params->descriptor, &self->pieces[stream]);
    }
}

static void answer_output(struct output_call *self, bool ended)
{
    struct call *call = &self->call;
    connection_want_job(call->connection, self->params.id);
    json_t *result =
        json_pack("{sI sb}", "attempt", (json_int_t)self->params.attempt, "ended", ended);
    int files[STREAM_COUNT];
    size_t file_count = 0;
    for (int stream = 0; stream < STREAM_COUNT; stream++) {
        struct output_piece *piece = &self->pieces[stream];
        if (GIVEN(&self->params, stream))
            json_object_set_new(result, stream_names[stream],
                                json_pack("{so sI so*}", "data",
                                          bytes_to_json(piece->data.data, piece->data.size), "size",
                                          (json_int_t)piece->size, "descriptor",
                                          piece->file >= 0 ? json_true() : NULL));
        if (piece->file >= 0 && call->id && !call->connection->peer_gone) {
            files[file_count++] = piece->file;
            piece->file = -1;
        }
    }
    if (job_state_is_final(self->record.state))
        json_object_set_new(
            result, "job",
            job_to_json(call, self->latest.exists ? &self->latest : &self->record, 0));
    if (file_count)
        outbox_attach(&call->connection->outbox, files, file_count);
    call_reply(call, result);
}

static void fetch_output(struct call *call);

static void wait_for_output(struct output_call *self)
{
    int64_t seen[STREAM_COUNT];
    for (int stream = 0; stream < STREAM_COUNT; stream++)
        seen[stream] = GIVEN(&self->params, stream) ? self->params.offsets[stream] : -1;
    const struct job *job = core_job(self->call.core, self->params.id);
    if (job && job->phase == PHASE_RUNNING && job_attempts_ended(job) + 1 == self->params.attempt)
        self->call.rpc->setup.host->watch_output(job, seen);
    drop_reading(self);
    call_park(&self->call);
}

static void output_read(struct call *call)
{
    struct output_call *self = (struct output_call *)call;
    const struct job_record *record = &self->record;
    bool ended = record->has_report || job_state_is_final(record->state), has_bytes = false;
    for (int stream = 0; stream < STREAM_COUNT; stream++)
        has_bytes |= self->pieces[stream].size > self->params.offsets[stream];
    struct failure failure;
    if (!record->exists && !self->waiter.job) {
        fail_unknown_job(&failure, self->params.id);
        call_fail(call, &failure);
    } else if (record->exists && !access_check_owner(call, record->id, record->owner, &failure)) {
        call_fail(call, &failure);
    } else if (!record->has_report && self->params.attempt <= record->attempts) {
        call_refuse(call, FAILURE_INVALID,
                    "attempt: only the last %d of a job are kept, and %" PRId64 " is gone",
                    LIMIT_KEPT_ATTEMPTS, self->params.attempt);
    } else if (record->exists && (ended || has_bytes || !self->params.wait)) {
        answer_output(self, ended);
    } else if (self->has_news) {
        fetch_output(call);
    } else {
        wait_for_output(self);
    }
}

static void fetch_output(struct call *call)
{
    struct output_call *self = (struct output_call *)call;
    drop_reading(self);
    self->has_news = false;
    call_store(call, STORE_READ, read_output, output_read);
}

static void on_output_news(struct waiter *waiter, struct job_news news)
{
    struct output_call *self = CONTAINER_OF(waiter, struct output_call, waiter);
    self->has_news = true;
    call_wake(&self->call, fetch_output);
}

static void output(struct call *call)
{
    struct output_call *self = (struct output_call *)call;
    const struct job *job = core_job(call->core, self->params.id);
    struct failure failure;
    if (!access_check_unfinished(call, self->params.id, &failure) ||
        (job && self->params.wait && !connection_awaits(call->connection, job, &failure))) {
        call_fail(call, &failure);
        return;
    }
    if (job && !self->params.attempt)
        self->params.attempt = job_attempts_ended(job) + (job->state == JOB_RUNNING);
    if (job && self->params.wait)
        waiter_set(call->rpc, &self->waiter, job->id, on_output_news);
    if (job || call->connection->peer.is_admin)
        connection_want_job(call->connection, self->params.id);
    fetch_output(call);
}

static void release_output(struct call *call)
{
    struct output_call *self = (struct output_call *)call;
    waiter_clear(call->rpc, &self->waiter);
    drop_reading(self);
}

const struct method method_job_output = {METHOD("job.output", output_call, output),
                                         .records = {RECORD(output_call, params, output_table)},
                                         .release = release_output, .has_large_reply = true};

struct input_params {
    uint64_t given;
    int64_t id, offset;
    struct buffer data;
    bool end;
};

static const struct field input_rows[] = {
    {FIELD(input_params, id, FIELD_INT), .required = true, .min = 1},
    {FIELD(input_params, offset, FIELD_INT), .max = INT64_C(1) << 53},
    {FIELD(input_params, data, FIELD_BYTES)},
    {FIELD(input_params, end, FIELD_BOOL)},
};
static const struct field_table input_table = FIELD_TABLE(input_params, input_rows);

struct input_call {
    struct call call;
    struct input_params params;
    struct waiter waiter;
    bool is_sent, is_taken, is_closed;
};

/* Input is for the first attempt: what that one read cannot be had again. */
static void feed(struct call *call)
{
    struct input_call *self = (struct input_call *)call;
    const struct job *job = core_job(call->core, self->params.id);
    self->is_closed |= !job || job_attempts_ended(job) > 0;
    if (self->is_taken || self->is_closed) {
        call_reply(call, json_pack("{sb}", "closed", self->is_closed));
        return;
    }
    bool is_running = job->phase == PHASE_RUNNING && !job->run->worker->unsettled;
    if (is_running && !self->is_sent)
        call->rpc->setup.host->input(job, self->params.offset, &self->params.data,
                                     self->params.end);
    self->is_sent = is_running;
    call_park(call);
}

static void on_input_news(struct waiter *waiter, struct job_news news)
{
    struct input_call *self = CONTAINER_OF(waiter, struct input_call, waiter);
    if (news.kind == NEWS_INPUT_TAKEN) {
        self->is_taken = news.input_offset >= self->params.offset + (int64_t)self->params.data.size;
        self->is_closed = news.input_closed;
    }
    call_wake(&self->call, feed);
}

static void input(struct call *call)
{
    struct input_call *self = (struct input_call *)call;
    struct failure failure;
    if (self->params.id >= call->core->next_id) {
        fail_unknown_job(&failure, self->params.id);
        call_fail(call, &failure);
    } else if (!access_check_unfinished(call, self->params.id, &failure)) {
        call_fail(call, &failure);
    } else if (self->params.data.size > LIMIT_INPUT_PIECE_BYTES) {
        call_refuse(call, FAILURE_LIMIT, "data: a piece of input may be %d KiB at most",
                    LIMIT_INPUT_PIECE_BYTES >> 10);
    } else {
        waiter_set(call->rpc, &self->waiter, self->params.id, on_input_news);
        feed(call);
    }
}

static void release_input(struct call *call)
{
    waiter_clear(call->rpc, &((struct input_call *)call)->waiter);
}

const struct method method_job_input = {METHOD("job.input", input_call, input),
                                        .records = {RECORD(input_call, params, input_table)},
                                        .release = release_input};
