#include "model.h"

#include "bytes_json.h"
#include "clock.h"
#include "job.h"
#include "selection.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define REFRESH (500 * MILLISECOND)
#define PAST_THE_END (INT64_C(1) << 52)

enum {
    JOBS_OF_EACH_KIND = 30,
    TAIL_BYTES = 32 << 10,
};

/* An answer that is still due to the same request is dropped. */
static void ask(struct top_model *model, enum top_request request, const char *method,
                json_t *params)
{
    tpool_future_free(model->requests[request]);
    model->requests[request] = session_start(method, params);
}

static void replace_text(char **text, char *with)
{
    free(*text);
    *text = with;
}

static void replace_json(json_t **value, json_t *with)
{
    json_incref(with);
    json_decref(*value);
    *value = with;
}

static void ask_output(struct top_model *model, enum top_request request, int64_t out, int64_t err)
{
    ask(model, request, "job.output",
        json_pack("{sOsIsI}", "id", json_object_get(model->chosen, "id"), "stdout", (json_int_t)out,
                  "stderr", (json_int_t)err));
}

static void choose(struct top_model *model, json_t *job)
{
    if (get_integer(job, "id") != get_integer(model->chosen, "id")) {
        for (enum top_request request = ASK_CHOSEN; request <= ASK_TAIL; request++) {
            tpool_future_free(model->requests[request]);
            model->requests[request] = NULL;
        }
        for (int stream = 0; stream < STREAMS; stream++)
            buffer_free(&model->tails[stream]);
    }
    replace_json(&model->chosen, job);
    if (job && !model->requests[ASK_SIZES] && !model->requests[ASK_TAIL])
        ask_output(model, ASK_SIZES, PAST_THE_END, PAST_THE_END);
}

struct top_history top_model_history(const struct top_model *model, const json_t *pool)
{
    struct top_history history = {.total_completed = get_integer(pool, "completed")};
    const json_t *stored = json_object_get(model->histories, get_word(pool, "name"));
    if (stored)
        memcpy(&history, json_string_value(stored), sizeof history);
    return history;
}

static void push(int64_t *samples, int64_t value)
{
    memmove(samples, samples + 1, (HISTORY_SECONDS - 1) * sizeof *samples);
    samples[HISTORY_SECONDS - 1] = value;
}

/* What was completed during a gap, as when top was stopped, is spread over its seconds. */
static void sample(struct top_model *model)
{
    int64_t now = clock_steady();
    if (now < model->sample_at)
        return;
    int64_t seconds = model->sample_at ? (now - model->sample_at) / SECOND + 1 : 1;
    model->sample_at = (now / SECOND + 1) * SECOND;
    json_auto_t *histories = json_object();
    size_t i;
    const json_t *pool;
    json_array_foreach(model->pools, i, pool) {
        struct top_history history = top_model_history(model, pool);
        int64_t done = MAX(get_integer(pool, "completed") - history.total_completed, 0);
        for (int64_t second = 0; second < MIN(seconds, HISTORY_SECONDS); second++) {
            push(history.queued, get_integer(pool, "queued"));
            push(history.completed, (done + second) / seconds);
            history.count = MIN(history.count + 1, HISTORY_SECONDS);
        }
        history.total_completed = get_integer(pool, "completed");
        json_object_set_new(histories, get_word(pool, "name"),
                            json_stringn_nocheck((const char *)&history, sizeof history));
    }
    replace_json(&model->histories, histories);
}

static void append_in_states(json_t *list, const json_t *jobs, enum job_state first,
                             enum job_state last)
{
    size_t i;
    json_t *job;
    json_array_foreach(jobs, i, job)
        if (job_state(job) >= first && job_state(job) <= last)
            json_array_append(list, job);
}

/* Past, present and future: the finished, the running by id, the queued and the waiting. Returns
 * the row to show when the user has chosen none. */
static size_t arrange(json_t *list, const json_t *jobs)
{
    json_array_clear(list);
    append_in_states(list, jobs, JOB_SUCCEEDED, JOB_LOST);
    size_t finished = json_array_size(list);
    AUTO_FREE json_t **sorted = jobs_by_id(jobs);
    for (json_t **job = sorted; *job; job++)
        if (job_state(*job) == JOB_RUNNING)
            json_array_append(list, *job);
    size_t row = finished - (finished && json_array_size(list) == finished);
    append_in_states(list, jobs, JOB_QUEUED, JOB_QUEUED);
    append_in_states(list, jobs, JOB_WAITING, JOB_WAITING);
    return row;
}

size_t top_model_chosen_row(const struct top_model *model)
{
    size_t row = 0;
    while (row < json_array_size(model->jobs) &&
           get_integer(json_array_get(model->jobs, row), "id") != get_integer(model->chosen, "id"))
        row++;
    return row;
}

static void take_overview(struct top_model *model, const json_t *overview)
{
    replace_json(&model->pools, json_object_get(overview, "pools"));
    sample(model);
    if (!model->jobs)
        model->jobs = json_array();
    size_t row = arrange(model->jobs, json_object_get(overview, "jobs"));
    if (model->is_pinned)
        row = top_model_chosen_row(model);
    if (model->is_pinned && row == json_array_size(model->jobs)) {
        row = 0;
        json_array_insert(model->jobs, row, model->chosen);
        ask(model, ASK_CHOSEN, "job.get",
            json_pack("{sO}", "id", json_object_get(model->chosen, "id")));
    }
    choose(model, json_array_get(model->jobs, row));
}

static int64_t tail_offset(const json_t *sizes, const char *stream)
{
    return MAX(get_integer(json_object_get(sizes, stream), "size") - TAIL_BYTES, 0);
}

static void take_tails(struct top_model *model, const json_t *result)
{
    for (int stream = 0; stream < STREAMS; stream++) {
        const json_t *piece = json_object_get(result, output_stream_names[stream]);
        buffer_free(&model->tails[stream]);
        bytes_from_json(json_object_get(piece, "data"), &model->tails[stream]);
    }
}

static char *outcome_of(const json_t *result, int64_t id)
{
    CLEANUP(id_set_free) struct id_set ids = {0};
    ids_from_json(json_object_get(result, "ids"), &ids);
    AUTO_FREE char *again = ids_to_text(&ids, 4);
    if (ids.count)
        return xasprintf("job %" PRId64 " runs again as %s", id, again);
    if (json_array_size(json_object_get(result, "changed")))
        return xasprintf("job %" PRId64 " is cancelled", id);
    return xasprintf("job %" PRId64 " %s", id,
                     json_object_get(result, "ids") ? "has been retried already" : "has ended");
}

static void take_result(struct top_model *model, enum top_request request, json_t *result)
{
    if (request == ASK_INFO) {
        replace_json(&model->resources, json_object_get(result, "resources"));
    } else if (request == ASK_OVERVIEW) {
        replace_text(&model->trouble, NULL);
        take_overview(model, result);
    } else if (request == ASK_CHOSEN) {
        json_array_set(model->jobs, top_model_chosen_row(model), result);
        replace_json(&model->chosen, result);
    } else if (request == ASK_SIZES) {
        ask_output(model, ASK_TAIL, tail_offset(result, "stdout"), tail_offset(result, "stderr"));
    } else if (request == ASK_TAIL) {
        take_tails(model, result);
    } else {
        replace_text(&model->outcome, outcome_of(result, model->acted_on));
        model->refresh_at = 0;
    }
}

static void take_error(struct top_model *model, enum top_request request,
                       const struct tpool_error *error)
{
    if (request == ASK_OVERVIEW)
        replace_text(&model->trouble, xstrdup(error->message));
    else if (request == ASK_ACTION)
        replace_text(&model->outcome, xstrdup(error->message));
    else if (request == ASK_CHOSEN && error->code == TPOOL_ERROR_UNKNOWN_JOB)
        model->is_pinned = false;
}

static bool take_an_answer(struct top_model *model)
{
    for (enum top_request request = 0; request < TOP_REQUESTS; request++) {
        struct tpool_future *future = model->requests[request];
        if (!future || !tpool_future_done(future))
            continue;
        model->requests[request] = NULL;
        if (tpool_future_error(future))
            take_error(model, request, tpool_future_error(future));
        else
            take_result(model, request, tpool_future_result(future));
        tpool_future_free(future);
        return true;
    }
    return false;
}

static bool ask_again(struct top_model *model)
{
    int64_t now = clock_steady();
    if (now < model->refresh_at)
        return false;
    model->refresh_at = (now / REFRESH + 1) * REFRESH;
    if (model->requests[ASK_OVERVIEW]) {
        if (now - model->asked_at > SECOND)
            replace_text(&model->trouble, xstrdup("waiting for the daemon"));
        return false;
    }
    model->asked_at = now;
    ask(model, ASK_INFO, "daemon.info", json_object());
    ask(model, ASK_OVERVIEW, "job.overview",
        json_pack("{siss*}", "limit", JOBS_OF_EACH_KIND, "pool", model->pool));
    return true;
}

int64_t top_model_advance(struct top_model *model)
{
    /* Any call may complete the others, and the socket would then not wake us. */
    while (take_an_answer(model) || ask_again(model))
        continue;
    return model->refresh_at;
}

void top_model_move(struct top_model *model, long rows)
{
    long last = (long)json_array_size(model->jobs) - 1;
    if (last < 0)
        return;
    long row = (long)top_model_chosen_row(model) + rows;
    model->is_pinned = true;
    choose(model, json_array_get(model->jobs, (size_t)MAX(MIN(row, last), 0)));
}

void top_model_act(struct top_model *model, const char *method, int64_t id)
{
    model->acted_on = id;
    replace_text(&model->outcome, xasprintf("job %" PRId64 "...", id));
    ask(model, ASK_ACTION, method, json_pack("{s[I]}", "ids", (json_int_t)id));
}

void top_model_free(struct top_model *model)
{
    for (enum top_request request = 0; request < TOP_REQUESTS; request++)
        tpool_future_free(model->requests[request]);
    for (int stream = 0; stream < STREAMS; stream++)
        buffer_free(&model->tails[stream]);
    json_decref(model->pools);
    json_decref(model->resources);
    json_decref(model->jobs);
    json_decref(model->chosen);
    json_decref(model->histories);
    free(model->trouble);
    free(model->outcome);
}
