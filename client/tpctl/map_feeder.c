#include "map_feeder.h"

#include "submission.h"

#include <string.h>
#include <sys/param.h>

/* The first chunk is small, so that the first job starts at once. */
enum {
    CHUNK_FIRST = 128,
    CHUNK_MIN = 8,
    CHUNK_MAX = 4096,
    /* Escapes can make a byte six, and a message must stay below its limit. */
    READY_BYTES_MAX = 1 << 20,
    /* The daemon copies the shared fields into each job. While 16 MiB of jobs wait for room it
     * reads nothing more from us, not even a cancel. */
    CHUNK_SHARED_BYTES_MAX = 4 << 20,
    DEPENDENCY_BYTES = 16,
};

void map_feeder_share(struct map_feeder *feeder, struct job_spec *spec)
{
    feeder->shared = submission_fields(spec);
    size_t bytes = DEPENDENCY_BYTES *
                   (size_t)(id_set_size(&spec->after.ids) + id_set_size(&spec->after_any.ids));
    const char *name;
    const json_t *value;
    json_object_foreach(feeder->shared, name, value)
        if (strcmp(name, "env") != 0)
            bytes += json_dumpb(value, NULL, 0, JSON_ENCODE_ANY | JSON_COMPACT);
    feeder->chunk_max = MIN(CHUNK_SHARED_BYTES_MAX / (bytes + 1) + 1, CHUNK_MAX);
    feeder->chunk_limit = MIN(CHUNK_FIRST, feeder->chunk_max);
    feeder->ready = json_array();
}

static json_t *slice(const json_t *list, size_t from, size_t to)
{
    json_t *part = json_array();
    for (size_t i = from; i < to; i++)
        if (json_array_append(part, json_array_get(list, i)) != 0)
            out_of_memory();
    return part;
}

static size_t argument_bytes(const json_t *jobs)
{
    size_t bytes = 0;
    for (size_t i = 0; i < json_array_size(jobs); i++) {
        const json_t *argv = json_object_get(json_array_get(jobs, i), "argv");
        for (size_t k = 0; k < json_array_size(argv); k++) {
            const json_t *word = json_array_get(argv, k), *coded = json_object_get(word, "base64");
            bytes += json_string_length(coded ? coded : word) + 1;
        }
    }
    return bytes;
}

json_t *map_feeder_accepted(struct map_feeder *feeder)
{
    if (!feeder->submit || !tpool_future_done(feeder->submit))
        return NULL;
    const struct tpool_error *error = tpool_future_error(feeder->submit);
    if (error)
        feeder->refusal = *error;
    json_t *ids = json_incref(json_object_get(tpool_future_result(feeder->submit), "ids"));
    tpool_future_free(feeder->submit);
    size_t taken = json_array_size(ids), offered = feeder->in_flight - feeder->following;
    feeder->submit = feeder->follower;
    feeder->in_flight = feeder->following;
    feeder->follower = NULL;
    feeder->following = 0;
    /* Who waits for the results gains nothing, and what is on its way escapes a cancel a while. */
    feeder->may_send_ahead = taken == CHUNK_MAX && !feeder->watches;
    if (taken == 0)
        return ids;
    /* What a full queue leaves must be sent again, so offer it little more than it takes. */
    size_t limit = taken < offered ? 2 * taken : MAX(feeder->chunk_limit, 4 * taken);
    feeder->chunk_limit = MIN(MAX(limit, CHUNK_MIN), feeder->chunk_max);
    json_t *rest = slice(feeder->ready, taken, json_array_size(feeder->ready));
    json_decref(feeder->ready);
    feeder->ready = rest;
    feeder->ready_bytes = argument_bytes(rest);
    return ids;
}

static void make_jobs(struct map_feeder *feeder)
{
    feeder->is_starved = false;
    while (json_array_size(feeder->ready) < feeder->in_flight + feeder->chunk_limit &&
           feeder->ready_bytes < READY_BYTES_MAX) {
        const char *item = map_items_next(&feeder->items);
        if (!item) {
            feeder->is_starved = !map_items_are_over(&feeder->items);
            return;
        }
        json_t *job = json_object();
        json_t *argv =
            map_template_fill(&feeder->template, item, ++feeder->count, &feeder->ready_bytes);
        if (json_object_set_new_nocheck(job, "argv", argv) != 0 ||
            json_array_append_new(feeder->ready, job) != 0)
            out_of_memory();
    }
}

static size_t unsent(const struct map_feeder *feeder)
{
    return json_array_size(feeder->ready) - feeder->in_flight;
}

static struct tpool_future *send_chunk(struct map_feeder *feeder)
{
    size_t from = feeder->in_flight;
    feeder->in_flight += MIN(unsent(feeder), feeder->chunk_limit);
    return session_start("job.submit_many",
                         json_pack("{sOsosbsbsb}", "shared", feeder->shared, "jobs",
                                   slice(feeder->ready, from, feeder->in_flight), "partial", true,
                                   "follows", from > 0, "watch", feeder->watches));
}

void map_feeder_advance(struct map_feeder *feeder, bool may_submit)
{
    make_jobs(feeder);
    if (may_submit && !feeder->items.failure.kind && !feeder->submit && unsent(feeder)) {
        feeder->submit = send_chunk(feeder);
        make_jobs(feeder);
    }
    /* The daemon then decodes one chunk while it stores the one before. */
    if (may_submit && !feeder->items.failure.kind && feeder->may_send_ahead && !feeder->follower &&
        unsent(feeder) >= CHUNK_MAX) {
        feeder->follower = send_chunk(feeder);
        feeder->following = CHUNK_MAX;
        make_jobs(feeder);
    }
}

bool map_feeder_is_complete(const struct map_feeder *feeder)
{
    return map_items_are_over(&feeder->items) && !json_array_size(feeder->ready);
}

void map_feeder_free(struct map_feeder *feeder)
{
    map_items_free(&feeder->items);
    map_template_free(&feeder->template);
    tpool_future_free(feeder->submit);
    tpool_future_free(feeder->follower);
    json_decref(feeder->shared);
    json_decref(feeder->ready);
}
