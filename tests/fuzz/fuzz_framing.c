/* A stream gives the same answers however it is cut into reads, and each is one line of JSON. */
#include "bytes_json.h"
#include "fuzz.h"
#include "inbox.h"
#include "message.h"

#include <sys/param.h>

enum {
    LINE_LIMIT = 200,
};

static void answer(const char *line, size_t size, struct buffer *out)
{
    struct request request;
    struct failure failure = {0};
    size_t start = out->size;
    if (!request_parse(line, size, &request, &failure)) {
        check_explains(&failure);
        if (request.id)
            message_append_error(out, request.id, &failure, -1);
    } else if (request.id) {
        message_append_result(out, request.id, request.params ? request.params : json_null());
    }
    if (request.id) {
        assert(memchr(out->data + start, '\n', out->size - start) == out->data + out->size - 1);
        json_auto_t *reply =
            json_loadb(out->data + start, out->size - start, JSON_MESSAGE_FLAGS, NULL);
        assert(json_equal(json_object_get(reply, "id"), request.id));
    }
    json_decref(request.message);
}

static void serve(const uint8_t *data, size_t size, size_t piece, struct buffer *out)
{
    struct inbox inbox = {0};
    size_t dropped = 0;
    for (size_t at = 0; !inbox.has_ended; at += piece) {
        inbox.has_ended = at >= size;
        if (at < size)
            buffer_append(&inbox.bytes, data + at, MIN(piece, size - at));
        const char *line;
        size_t length;
        for (enum inbox_status status; (status = inbox_take(&inbox, LINE_LIMIT, &line, &length));)
            status == INBOX_LINE ? answer(line, length, out) : buffer_append(out, "!", 1);
        dropped += inbox_drop_taken(&inbox);
        assert(inbox.bytes.size <= LINE_LIMIT);
    }
    assert(dropped == size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    CLEANUP(buffer_free) struct buffer whole = {0}, cut = {0};
    size_t piece = take_byte(&data, &size) + (size_t)1;
    message_set_allocator();
    serve(data, size, size + 1, &whole);
    serve(data, size, piece, &cut);
    assert(same_bytes(&whole, &cut));
    return 0;
}
