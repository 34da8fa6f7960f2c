#include "bytes_json.h"
#include "job.h"
#include "output.h"
#include "report.h"
#include "selection.h"
#include "tpool_limits.h"

#include <string.h>
#include <sys/param.h>

struct log_options {
    uint64_t given;
    int64_t tail, attempt;
    bool follow, only_stdout, only_stderr;
};

enum {
    OPTION_TAIL,
};

#define ROW(member, type) FIELD(log_options, member, type)
static const struct field rows[] = {
    [OPTION_TAIL] = {ROW(tail, FIELD_INT), "only the last N lines of each stream", "N",
                     .short_flag = 'n'},
    {ROW(follow, FIELD_BOOL), "go on until the job ends", .short_flag = 'f'},
    {ROW(only_stdout, FIELD_BOOL), "only its stdout", .flag = "stdout"},
    {ROW(only_stderr, FIELD_BOOL), "only its stderr, which goes to stderr", .flag = "stderr"},
    {ROW(attempt, FIELD_INT), "an earlier attempt, from 1", "N", .min = 1},
};
static const struct field_table table = FIELD_TABLE(log_options, rows);

/* Returns the stream's size, and settles which attempt is read. */
static int64_t read_piece(struct output_reader *reader, int stream, int64_t offset,
                          struct buffer *bytes)
{
    struct output_reader one = {reader->id, reader->attempt,
                                .offsets = {STREAM_UNWANTED, STREAM_UNWANTED}};
    one.offsets[stream] = offset;
    struct tpool_future *future = output_request(&one);
    const json_t *piece = json_object_get(tpool_future_result(future), output_stream_names[stream]);
    int fd = tpool_future_descriptor(future, (enum tpool_stream)stream);
    bytes->size = 0;
    if (fd >= 0)
        output_read_file(reader, stream, fd, offset, LIMIT_OUTPUT_PIECE_BYTES, bytes);
    else
        bytes_from_json(json_object_get(piece, "data"), bytes);
    json_auto_t *result = session_finish(future);
    reader->attempt = get_integer(result, "attempt");
    return get_integer(piece, "size");
}

static int64_t find_tail(struct output_reader *reader, int stream, int64_t lines)
{
    CLEANUP(buffer_free) struct buffer bytes = {0};
    int64_t size = read_piece(reader, stream, 0, &bytes);
    if (lines == 0)
        return size;
    /* A newline at the very end starts no line. */
    for (int64_t end = size - 1, start; end > 0; end = start) {
        start = MAX(end - LIMIT_OUTPUT_PIECE_BYTES, 0);
        read_piece(reader, stream, start, &bytes);
        size_t length = MIN((size_t)(end - start), bytes.size);
        for (const char *newline; length && (newline = memrchr(bytes.data, '\n', length));) {
            length = (size_t)(newline - bytes.data);
            if (--lines == 0)
                return start + (int64_t)length + 1;
        }
    }
    return 0;
}

static int run(struct invocation *call)
{
    const struct log_options *options = call->options;
    const bool wanted[STREAMS] = {options->only_stdout || !options->only_stderr,
                                  options->only_stderr || !options->only_stdout};
    struct output_reader reader = {selection_one(call->operands[0]), options->attempt,
                                   .follows = options->follow,
                                   .spans_attempts = options->follow && !options->attempt};
    /* Only a follower waits for an attempt that is yet to come. */
    if (options->attempt && !options->follow)
        json_decref(session_call("job.get", json_pack("{sIsI}", "id", (json_int_t)reader.id,
                                                      "attempt", (json_int_t)options->attempt)));
    for (int stream = 0; stream < STREAMS; stream++) {
        if (!wanted[stream])
            reader.offsets[stream] = STREAM_UNWANTED;
        else if (GIVEN(options, OPTION_TAIL))
            reader.offsets[stream] = find_tail(&reader, stream, options->tail);
    }
    output_copy(&reader);
    return 0;
}

const struct verb verb_log = {
    .name = "log",
    .operands = "ID",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Print a job's output so far",
    .details = "Byte for byte: its stdout to stdout, and its stderr to stderr. ID may be 'last'.",
    .options = &table,
    .run = run,
};
