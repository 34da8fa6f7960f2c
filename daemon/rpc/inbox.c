#include "inbox.h"

#include <string.h>

enum inbox_status inbox_take(struct inbox *inbox, size_t limit, const char **line, size_t *size)
{
    const struct buffer *bytes = &inbox->bytes;
    while (inbox->taken < bytes->size) {
        const char *newline =
            memchr(bytes->data + inbox->searched, '\n', bytes->size - inbox->searched);
        inbox->searched = newline ? (size_t)(newline - bytes->data) : bytes->size;
        *line = bytes->data + inbox->taken;
        *size = inbox_unfinished(inbox);
        bool was_skipping = inbox->is_skipping;
        if (!newline && !inbox->has_ended && !was_skipping && *size <= limit)
            break;
        inbox->taken = inbox->searched += newline != NULL;
        inbox->is_skipping = !newline;
        if (!was_skipping && *size > limit)
            return INBOX_TOO_LONG;
        if (!was_skipping && strspn(*line, " \t\r") < *size)
            return INBOX_LINE;
    }
    return INBOX_NO_LINE;
}

size_t inbox_unfinished(const struct inbox *inbox)
{
    return inbox->searched - inbox->taken;
}

void inbox_skip_line(struct inbox *inbox)
{
    inbox->is_skipping = true;
    inbox->taken = inbox->searched;
}

size_t inbox_drop_taken(struct inbox *inbox)
{
    size_t dropped = inbox->taken;
    if (dropped == 0)
        return 0;
    /* A copy, so that the start of the next line does not keep the room of a long one. */
    struct buffer rest = {0};
    if (dropped < inbox->bytes.size)
        buffer_append(&rest, inbox->bytes.data + dropped, inbox->bytes.size - dropped);
    buffer_free(&inbox->bytes);
    inbox->bytes = rest;
    inbox->searched -= dropped;
    inbox->taken = 0;
    return dropped;
}
