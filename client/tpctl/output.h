/* Copying a job's output to stdout and stderr, by offsets, so that no byte is doubled or lost. */
#pragma once

#include "buffer.h"
#include "session.h"

enum {
    STREAMS = 2,
    STREAM_UNWANTED = -1,
};

extern const char *const output_stream_names[STREAMS];

struct output_reader {
    int64_t id;
    int64_t attempt;          /* 0 for the latest */
    int64_t offsets[STREAMS]; /* or STREAM_UNWANTED */
    bool follows;             /* waits for more until the attempt ends */
    bool spans_attempts;      /* and then for each later attempt */
    bool done;
    json_t *job; /* once it has ended for good; the caller releases it */
};

/* Asks for the next piece. */
struct tpool_future *output_request(const struct output_reader *reader);
/* Waits for that piece, prints it and frees the future. */
void output_deliver(struct output_reader *reader, struct tpool_future *future);
/* Does both until the reader is done. */
void output_copy(struct output_reader *reader);
/* Prints a finished job's stdout, then its stderr, fetching what did not come with it. */
void output_print_job(const json_t *job);
/* From the file that came with an answer: at least one byte, in place of what `bytes` held. */
void output_read_file(const struct output_reader *reader, int stream, int fd, int64_t offset,
                      size_t most, struct buffer *bytes);
