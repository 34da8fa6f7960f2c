/* JSON-RPC lines. No I/O. */
#pragma once

#include "buffer.h"
#include "failure.h"

#include <jansson.h>

struct request {
    json_t *message; /* owns the rest */
    json_t *id;      /* NULL for a notification */
    json_t *params;
    const char *method;
};

/* On failure `id` is still what to answer to. Release `message` whatever the result. */
bool request_parse(const char *line, size_t size, struct request *request, struct failure *failure);
void message_append_result(struct buffer *out, const json_t *id, const json_t *result);
/* `job` is the index of the job at fault, or -1. */
void message_append_error(struct buffer *out, const json_t *id, const struct failure *failure,
                          long job);
void message_append_notification(struct buffer *out, const char *method, json_t *params);
/* Makes jansson end the program when memory runs out, and lets request_parse bound its use. */
void message_set_allocator(void);
