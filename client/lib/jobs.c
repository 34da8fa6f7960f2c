/* The common calls, and jobs as C structs. */
#include "internal.h"

#include "job_state.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define X(name, word) _Static_assert((int)TPOOL_##name == (int)JOB_##name, word);
JOB_STATES(X)
#undef X

struct job_view {
    struct tpool_job job;
    struct buffer reason, output[STREAM_COUNT];
};

void job_view_free(struct job_view *view)
{
    if (!view)
        return;
    buffer_free(&view->reason);
    for (int stream = 0; stream < STREAM_COUNT; stream++)
        buffer_free(&view->output[stream]);
    free(view);
}

static int64_t integer(const json_t *job, const char *key, int64_t otherwise)
{
    const json_t *value = json_object_get(job, key);
    return json_is_integer(value) ? json_integer_value(value) : otherwise;
}

static bool fill_output(struct job_view *view, const json_t *job, int stream)
{
    static const char *const size_names[STREAM_COUNT] = {"stdout_size", "stderr_size"};
    const json_t *data = json_object_get(job, stream_names[stream]);
    struct tpool_output *output = &view->job.output[stream];
    output->size = integer(job, size_names[stream], 0);
    if (data && !bytes_from_json(data, &view->output[stream]))
        return false;
    output->data = output->size ? view->output[stream].data : "";
    return true;
}

static bool fill_view(struct job_view *view, const json_t *job, const char *state_name)
{
    const json_t *reason = json_object_get(job, "reason");
    if (reason && !json_is_null(reason) && !bytes_from_json(reason, &view->reason))
        return false;
    int state = 0;
    while (state < JOB_LOST && strcmp(job_state_names[state], state_name) != 0)
        state++;
    view->job = (struct tpool_job){
        .id = integer(job, "id", 0),
        .state = (enum tpool_state)state,
        .state_name = state_name,
        .reason = view->reason.data ? view->reason.data : "",
        .exit_code = (int)integer(job, "exit_code", state == JOB_SUCCEEDED ? 0 : -1),
        .signal = (int)integer(job, "signal", 0),
        .attempts = (int)integer(job, "attempts", 0),
        .cpu_time = json_number_value(json_object_get(job, "cpu_time")),
        .peak_memory = integer(job, "peak_memory", 0),
    };
    return fill_output(view, job, TPOOL_STDOUT) && fill_output(view, job, TPOOL_STDERR);
}

static const struct tpool_job *no_job(struct tpool_future *future, const struct failure *failure)
{
    if (future->tpool)
        handle_set_error(future->tpool, failure);
    return NULL;
}

static struct failure why_no_job(const json_t *result)
{
    if (json_array_size(json_object_get(result, "missing")))
        return (struct failure){FAILURE_UNKNOWN_JOB, "a watched job was cleaned"};
    if (integer(result, "watched", 0))
        return (struct failure){FAILURE_TIMEOUT, "no watched job has ended yet"};
    return (struct failure){FAILURE_CONFLICT, "there is no job to give"};
}

const struct tpool_job *tpool_future_job(struct tpool_future *future)
{
    const json_t *result = tpool_future_result(future);
    if (!result)
        return NULL;
    if (future->view)
        return &future->view->job;
    const json_t *jobs = json_object_get(result, "jobs");
    const json_t *job = jobs ? json_array_get(jobs, 0) : result;
    const char *state = json_string_value(json_object_get(job, "state"));
    if (!state || !integer(job, "id", 0)) {
        struct failure failure = why_no_job(result);
        return no_job(future, &failure);
    }
    struct job_view *view = calloc(1, sizeof *view);
    if (!view || !fill_view(view, job, state)) {
        job_view_free(view);
        return no_job(future, &out_of_memory_failure);
    }
    future->view = view;
    return &view->job;
}

static struct tpool_future *call(struct tpool *tpool, const char *method, json_t *params)
{
    if (!params)
        handle_out_of_memory(tpool);
    return tpool_call(tpool, method, params);
}

int64_t tpool_submit(struct tpool *tpool, json_t *job)
{
    struct tpool_future *future = tpool_call(tpool, "job.submit", job);
    int64_t id = integer(tpool_future_result(future), "id", -1);
    tpool_future_free(future);
    return id;
}

struct tpool_future *tpool_get(struct tpool *tpool, int64_t id)
{
    return call(tpool, "job.get", json_pack("{sI}", "id", (json_int_t)id));
}

struct tpool_future *tpool_await(struct tpool *tpool, int64_t id)
{
    return call(tpool, "job.await", json_pack("{sIsb}", "id", (json_int_t)id, "output", true));
}

struct tpool_future *tpool_cancel(struct tpool *tpool, int64_t id)
{
    return call(tpool, "job.cancel", json_pack("{s[I]}", "ids", (json_int_t)id));
}

ssize_t tpool_read(struct tpool *tpool, int64_t id, enum tpool_stream stream, int64_t offset,
                   void *data, size_t size)
{
    const char *name = stream_names[stream];
    struct tpool_future *future = call(
        tpool, "job.output", json_pack("{sIsI}", "id", (json_int_t)id, name, (json_int_t)offset));
    const json_t *result = tpool_future_result(future);
    struct buffer piece = {0};
    ssize_t count = -1;
    if (bytes_from_json(json_object_get(json_object_get(result, name), "data"), &piece)) {
        count = (ssize_t)MIN(size, piece.size);
        memcpy(data, piece.data, (size_t)count);
    } else if (result) {
        handle_out_of_memory(tpool);
    }
    buffer_free(&piece);
    tpool_future_free(future);
    return count;
}

bool tpool_watch(struct tpool *tpool, int64_t id)
{
    struct tpool_future *future =
        call(tpool, "job.watch", json_pack("{s[I]}", "ids", (json_int_t)id));
    bool watched = tpool_future_result(future) != NULL;
    tpool_future_free(future);
    return watched;
}

struct tpool_future *tpool_poll(struct tpool *tpool, double timeout)
{
    return call(tpool, "job.take",
                json_pack("{sisbso}", "limit", 1, "output", true, "timeout",
                          timeout < 0 ? json_null() : json_real(timeout)));
}

struct tpool_future *tpool_take(struct tpool *tpool)
{
    return tpool_poll(tpool, TPOOL_FOREVER);
}
