#include "verb.h"

#ifdef TPCTL_FULL
#include "batch_file.h"
#include "bytes_json.h"
#include "report.h"
#include "selection.h"
#include "session.h"
#include "submission.h"
#include "tpool_limits.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

enum {
    READ_BYTES = 64 << 10,
    /* Small, since the daemon serves no one else while it decodes a piece. */
    PIECE_BYTES = 256 << 10,
};

static void read_whole(const char *path, const char *name, struct buffer *text)
{
    FILE *stream = strcmp(path, "-") == 0 ? stdin : fopen(path, "rbe");
    if (!stream)
        die("cannot read %s: %s", name, strerror(errno));
    char piece[READ_BYTES];
    while (!feof(stream)) {
        size_t size = fread(piece, 1, sizeof piece, stream);
        if (ferror(stream))
            die("cannot read %s: %s", name, strerror(errno));
        buffer_append(text, piece, size);
        if (text->size > LIMIT_BATCH_BYTES)
            die("%s: a batch may have %d MiB at most", name, LIMIT_BATCH_BYTES >> 20);
    }
    fclose(stream);
}

/* The jobs from `*next` on that fit a piece, and at least one. */
static json_t *next_piece(const json_t *jobs, size_t *next)
{
    json_t *piece = json_array();
    for (size_t bytes = 0; *next < json_array_size(jobs); ++*next) {
        json_t *job = json_array_get(jobs, *next);
        bytes += json_dumpb(job, NULL, 0, JSON_LINE_FLAGS);
        if (bytes > PIECE_BYTES && json_array_size(piece))
            break;
        json_array_append(piece, job);
    }
    return piece;
}

static json_t *send_piece(const struct batch_file *file, json_t *shared, size_t *next)
{
    json_t *piece = next_piece(file->jobs, next);
    struct tpool_future *future =
        session_start("job.submit_many", json_pack("{sosOsb}", "jobs", piece, "shared", shared,
                                                   "more", *next < json_array_size(file->jobs)));
    const struct tpool_error *error = tpool_future_error(future);
    if (error && error->job >= 0) {
        struct tpool_error placed = {error->code};
        snprintf(placed.message, sizeof placed.message, "%.180s:%lld: %.300s", file->name,
                 json_integer_value(json_array_get(file->lines, (size_t)error->job)),
                 error->message);
        session_die(&placed);
    }
    return session_finish(future);
}

static int run(struct invocation *call)
{
    const char *path = call->operands[0];
    if (GIVEN(&call->spec, SPEC_KEY))
        die("--key would make the whole batch one job; give each job a 'key' in the file");
    CLEANUP(batch_file_free)
    struct batch_file file = {strcmp(path, "-") == 0 ? "stdin" : path, &call->spec};
    CLEANUP(buffer_free) struct buffer text = {0};
    read_whole(path, file.name, &text);
    json_auto_t *shared = submission_fields(&call->spec);
    struct failure failure;
    if (!batch_file_parse(&file, &text, &failure))
        die("%s", failure.message);
    buffer_free(&text);
    if (!json_array_size(file.jobs))
        note("%s has no jobs", file.name);
    for (size_t next = 0; next < json_array_size(file.jobs);) {
        json_auto_t *answer = send_piece(&file, shared, &next);
        if (next == json_array_size(file.jobs))
            ids_print(json_object_get(answer, "ids"), call->format.json);
    }
    return 0;
}
#endif

const struct verb verb_batch = {
    .name = "batch",
    .operands = "FILE",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Queue all the jobs of a file, or none, and print their ids",
    .details = "FILE is a YAML list or JSON Lines; '-' is stdin. A job's keys are the job options\n"
               "below and 'command': a list of arguments, or text for sh -c. 'after' and\n"
               "'after-any' take ids, and names of jobs in the file.\n"
               "\n"
               "An option given here holds for each job that lacks the key; --env, --after and\n"
               "--after-any add to a job's own.",
    .traits = TAKES_JOB_SPEC | TAKES_JSON,
    .run = FULL_ONLY(run),
};
