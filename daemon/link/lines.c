#include "lines.h"

#include <string.h>

#define MARKER "@tpool@"

enum {
    MARKER_BYTES = sizeof MARKER - 1,
    /* Slurm cuts a line at 1,024 bytes, and would label each piece. */
    LINE_BYTES = 1000,
    LONGEST_NOISE = 64 << 10,
    ESCAPE = 0x1d,
    FLIP = 0x40,
};

void lines_put(const char *token, const char *data, size_t size, struct buffer *out)
{
    size_t at = 0;
    do {
        char line[LINE_BYTES] = MARKER;
        memcpy(line + MARKER_BYTES, token, LINES_TOKEN_BYTES);
        size_t length = MARKER_BYTES + LINES_TOKEN_BYTES;
        for (; at < size && length + 3 <= sizeof line; at++) {
            bool special = data[at] == '\n' || data[at] == '\r' || data[at] == ESCAPE;
            if (special)
                line[length++] = ESCAPE;
            line[length++] = (char)(special ? data[at] ^ FLIP : data[at]);
        }
        line[length++] = '\n';
        buffer_append(out, line, length);
    } while (at < size);
}

static void unescape(char *from, const char *end, struct buffer *out)
{
    char *start = from, *to = from;
    for (; from < end && *from != '\r'; from++)
        *to++ = (char)(*from == ESCAPE && from + 1 < end ? *++from ^ FLIP : *from);
    buffer_append(out, start, (size_t)(to - start));
}

static void take_line(struct line_reader *reader, char *line, const char *newline)
{
    char *marker = memmem(line, (size_t)(newline - line), MARKER, MARKER_BYTES);
    if (!marker || newline - marker < MARKER_BYTES + LINES_TOKEN_BYTES) {
        buffer_append(&reader->noise, line, (size_t)(newline + 1 - line));
        return;
    }
    char *token = marker + MARKER_BYTES;
    if (!reader->token[0])
        memcpy(reader->token, token, LINES_TOKEN_BYTES);
    if (memcmp(reader->token, token, LINES_TOKEN_BYTES) == 0)
        unescape(token + LINES_TOKEN_BYTES, newline, &reader->bytes);
    else
        reader->saw_other_token = true;
}

void lines_take(struct line_reader *reader)
{
    struct buffer *raw = &reader->raw;
    size_t at = 0;
    for (char *newline; at < raw->size && (newline = memchr(raw->data + at, '\n', raw->size - at));
         at = (size_t)(newline + 1 - raw->data))
        take_line(reader, raw->data + at, newline);
    if (raw->size - at > LONGEST_NOISE)
        at = raw->size - LINE_BYTES;
    buffer_drop_front(raw, at);
}

void line_reader_free(struct line_reader *reader)
{
    buffer_free(&reader->raw);
    buffer_free(&reader->bytes);
    buffer_free(&reader->noise);
}
