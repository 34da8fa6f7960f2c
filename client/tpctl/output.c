#include "output.h"

#include "bytes_json.h"
#include "job.h"
#include "report.h"
#include "sink.h"
#include "tpool_limits.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

const char *const output_stream_names[STREAMS] = {"stdout", "stderr"};

static int64_t print_bytes(int stream, const json_t *value)
{
    CLEANUP(buffer_free) struct buffer bytes = {0};
    if (value && !bytes_from_json(value, &bytes))
        out_of_memory();
    sink_write(STDOUT_FILENO + stream, bytes.data, bytes.size);
    return (int64_t)bytes.size;
}

void output_read_file(const struct output_reader *reader, int stream, int fd, int64_t offset,
                      size_t most, struct buffer *bytes)
{
    bytes->size = 0;
    buffer_reserve(bytes, most);
    ssize_t count = pread(fd, bytes->data, most, offset);
    if (count <= 0)
        die("cannot read the %s of job %" PRId64 ": %s", output_stream_names[stream], reader->id,
            count ? strerror(errno) : "its file is cut short");
    bytes->size = (size_t)count;
}

static void print_file(struct output_reader *reader, int stream, int fd, int64_t size)
{
    CLEANUP(buffer_free) struct buffer piece = {0};
    int64_t *offset = &reader->offsets[stream];
    /* After Ctrl-C the caller must have its turn soon. */
    do {
        size_t most = (size_t)MIN(size - *offset, LIMIT_OUTPUT_PIECE_BYTES);
        size_t count = sink_send_file(STDOUT_FILENO + stream, fd, *offset, most);
        if (count == 0) {
            output_read_file(reader, stream, fd, *offset, most, &piece);
            sink_write(STDOUT_FILENO + stream, piece.data, piece.size);
            count = piece.size;
        }
        *offset += (int64_t)count;
    } while (*offset < size && !sink_error() && !session_interrupted());
}

struct tpool_future *output_request(const struct output_reader *reader)
{
    json_t *params = json_pack("{sIsbsb}", "id", (json_int_t)reader->id, "wait", reader->follows,
                               "descriptor", true);
    if (reader->attempt)
        json_object_set_new(params, "attempt", json_integer(reader->attempt));
    for (int stream = 0; stream < STREAMS; stream++)
        if (reader->offsets[stream] != STREAM_UNWANTED)
            json_object_set_new(params, output_stream_names[stream],
                                json_integer(reader->offsets[stream]));
    return session_start("job.output", params);
}

/* Returns whether all that the stream has so far is printed. */
static bool print_stream(struct output_reader *reader, struct tpool_future *future, int stream)
{
    const json_t *piece = json_object_get(tpool_future_result(future), output_stream_names[stream]);
    int fd = tpool_future_descriptor(future, (enum tpool_stream)stream);
    int64_t size = get_integer(piece, "size");
    if (reader->offsets[stream] == STREAM_UNWANTED)
        return true;
    if (fd >= 0)
        print_file(reader, stream, fd, size);
    else
        reader->offsets[stream] += print_bytes(stream, json_object_get(piece, "data"));
    return reader->offsets[stream] >= size;
}

static void end_attempt(struct output_reader *reader, json_t *job)
{
    if (!reader->spans_attempts || (job && get_integer(job, "attempts") <= reader->attempt)) {
        reader->done = true;
        reader->job = json_incref(job);
        return;
    }
    reader->attempt++;
    for (int stream = 0; stream < STREAMS; stream++)
        reader->offsets[stream] = MIN(reader->offsets[stream], 0);
}

void output_deliver(struct output_reader *reader, struct tpool_future *future)
{
    bool drained = print_stream(reader, future, TPOOL_STDOUT);
    drained &= print_stream(reader, future, TPOOL_STDERR);
    json_auto_t *result = session_finish(future);
    json_t *job = json_object_get(result, "job");
    if (!reader->attempt)
        reader->attempt = get_integer(result, "attempt");
    if (drained && (!reader->follows || get_flag(result, "ended") || json_is_object(job)))
        end_attempt(reader, json_is_object(job) ? job : NULL);
}

void output_copy(struct output_reader *reader)
{
    while (!reader->done && !sink_error() && !session_interrupted()) {
        output_deliver(reader, output_request(reader));
        sink_flush();
    }
    json_decref(reader->job);
    reader->job = NULL;
}

void output_print_job(const json_t *job)
{
    static const char *const size_names[STREAMS] = {"stdout_size", "stderr_size"};
    for (int stream = 0; stream < STREAMS; stream++) {
        const json_t *bytes = json_object_get(job, output_stream_names[stream]);
        if (bytes) {
            print_bytes(stream, bytes);
        } else if (get_integer(job, size_names[stream])) {
            struct output_reader reader = {get_integer(job, "id"),
                                           .offsets = {STREAM_UNWANTED, STREAM_UNWANTED}};
            reader.offsets[stream] = 0;
            output_copy(&reader);
        }
    }
}
