#include "message.h"

#include "bytes_json.h"
#include "tpool_limits.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* A line of 16 MiB of "[]," would take a gigabyte. */
enum {
    PARSE_BUDGET = LIMIT_BATCH_BYTES,
    ALLOCATION_OVERHEAD = 16,
};

static _Thread_local size_t parse_spent;

static void *allocate(size_t size)
{
    parse_spent += size + ALLOCATION_OVERHEAD;
    return xmalloc(size);
}

void message_set_allocator(void)
{
    json_set_alloc_funcs(allocate, free);
}

struct unread {
    const char *at;
    size_t left;
};

/* Past the budget the line is cut short, since jansson can abort when an allocation fails. */
static size_t feed(void *piece, size_t room, void *context)
{
    struct unread *unread = context;
    size_t size = parse_spent > PARSE_BUDGET ? 0 : MIN(room, unread->left);
    memcpy(piece, unread->at, size);
    *unread = (struct unread){unread->at + size, unread->left - size};
    return size;
}

static json_t *parse(const char *line, size_t size, struct failure *failure)
{
    json_error_t error;
    parse_spent = 0;
    json_t *message =
        json_load_callback(feed, &(struct unread){line, size}, JSON_MESSAGE_FLAGS, &error);
    if (parse_spent > PARSE_BUDGET) {
        json_decref(message);
        fail(failure, FAILURE_LIMIT,
             "the message holds too many values: it may take %d MiB once parsed",
             PARSE_BUDGET >> 20);
        return NULL;
    }
    if (!message)
        fail(failure, FAILURE_PARSE, "not JSON: %s, at byte %d", error.text, error.position);
    return message;
}

static bool check_members(json_t *message, struct failure *failure)
{
    static const char *const known[] = {"jsonrpc", "id", "method", "params"};
    const char *key;
    json_t *value;
    json_object_foreach(message, key, value) {
        size_t i = 0;
        while (i < COUNT_OF(known) && strcmp(key, known[i]) != 0)
            i++;
        if (i == COUNT_OF(known))
            return fail(failure, FAILURE_REQUEST,
                        "unknown member '%.80s'; a call has jsonrpc, id, method and params", key);
    }
    return true;
}

bool request_parse(const char *line, size_t size, struct request *request, struct failure *failure)
{
    json_t *message = parse(line, size, failure);
    *request = (struct request){.message = message, .id = json_null()};
    if (!message)
        return false;
    if (!json_is_object(message))
        return fail(failure, FAILURE_REQUEST,
                    json_is_array(message) ? "array batches are not taken: send one call a line"
                                           : "a call is a JSON object");
    json_t *id = json_object_get(message, "id"), *method = json_object_get(message, "method");
    if (id && !json_is_string(id) && !json_is_number(id) && !json_is_null(id))
        return fail(failure, FAILURE_REQUEST, "'id' must be a string or a number");
    if (json_string_length(id) > LIMIT_CALL_ID_BYTES)
        return fail(failure, FAILURE_LIMIT, "'id' may be %d bytes at most", LIMIT_CALL_ID_BYTES);
    request->id = id ? id : json_null();
    const char *version = json_string_value(json_object_get(message, "jsonrpc"));
    if (!version || strcmp(version, "2.0") != 0)
        return fail(failure, FAILURE_REQUEST, "'jsonrpc' must be \"2.0\"");
    request->method = json_string_value(method);
    if (!request->method || strlen(request->method) != json_string_length(method))
        return fail(failure, FAILURE_REQUEST, "'method' must be a string");
    if (!check_members(message, failure))
        return false;
    request->id = id;
    request->params = json_object_get(message, "params");
    return !request->params || json_is_object(request->params) ||
           fail(failure, FAILURE_INVALID, "'params' must be an object: parameters go by name");
}

static void append_text(struct buffer *out, const char *text)
{
    buffer_append(out, text, strlen(text));
}

/* Without the newline. */
static void append_value(struct buffer *out, const json_t *value)
{
    if (!json_append_line(value, out))
        out_of_memory();
    out->size--;
}

static void append_reply(struct buffer *out, const json_t *id, const char *member,
                         const json_t *value)
{
    append_text(out, "{\"jsonrpc\":\"2.0\",\"id\":");
    append_value(out, id);
    append_text(out, member);
    append_value(out, value);
    append_text(out, "}\n");
}

void message_append_result(struct buffer *out, const json_t *id, const json_t *result)
{
    append_reply(out, id, ",\"result\":", result);
}

void message_append_error(struct buffer *out, const json_t *id, const struct failure *failure,
                          long job)
{
    struct failure line = *failure;
    for (char *at = line.message; *at; at++)
        if ((unsigned char)*at < ' ' || *at == 0x7f)
            *at = '?';
    json_auto_t *error = json_pack(
        "{si so s{ss so*}}", "code", line.kind, "message", message_to_json(line.message), "data",
        "kind", failure_kind_name(line.kind), "job", job < 0 ? NULL : json_integer(job));
    append_reply(out, id, ",\"error\":", error);
}

void message_append_notification(struct buffer *out, const char *method, json_t *params)
{
    json_auto_t *message =
        json_pack("{ss ss sO}", "jsonrpc", "2.0", "method", method, "params", params);
    append_value(out, message);
    append_text(out, "\n");
}
