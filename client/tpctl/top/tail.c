#include "tail.h"

#include <string.h>

enum {
    TAB_STOP = 8,
    LINE_BYTES_MAX = 4096,
};

/* The length of the control sequence (ESC [ ... letter) here, or 0. */
static size_t sequence_length(const char *at, const char *end)
{
    if (end - at < 2 || at[0] != '\x1b' || at[1] != '[')
        return 0;
    const char *last = at + 2;
    while (last < end && *last >= ' ' && *last < '@')
        last++;
    return (size_t)(last - at) + (last < end);
}

static void add_line(struct buffer *lines, const char *at, const char *end)
{
    size_t start = lines->size;
    for (bool redraws = false; at < end; at++) {
        size_t skipped = sequence_length(at, end);
        if (skipped || *at == '\r') {
            redraws = redraws || !skipped;
            at += skipped ? skipped - 1 : 0;
            continue;
        }
        if (redraws)
            lines->size = start;
        redraws = false;
        size_t length = lines->size - start;
        if (length >= LINE_BYTES_MAX)
            continue;
        if (*at == '\t')
            buffer_append(lines, "        ", TAB_STOP - length % TAB_STOP);
        else
            buffer_append(lines, *at ? at : "\\x00", *at ? 1 : strlen("\\x00"));
    }
    buffer_append(lines, "", 1);
}

struct buffer tail_lines(const struct buffer *output, size_t most)
{
    struct buffer lines = {0};
    if (!output->size || !most)
        return lines;
    const char *end = output->data + output->size - (output->data[output->size - 1] == '\n');
    const char *at = end;
    while (at > output->data && (at[-1] != '\n' || --most))
        at--;
    for (const char *newline; (newline = memchr(at, '\n', (size_t)(end - at))); at = newline + 1)
        add_line(&lines, at, newline);
    add_line(&lines, at, end);
    return lines;
}
