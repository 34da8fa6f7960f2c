/* Carries bytes through a launcher, which may hold output back until a newline, put a label before
 * each line, add a CR, and print texts of its own. Each line is a marker, the token of one remote
 * worker, and escaped bytes. Nothing here does I/O. */
#pragma once

#include "buffer.h"

enum {
    LINES_TOKEN_BYTES = 8,
};

struct line_reader {
    char token[LINES_TOKEN_BYTES + 1]; /* if empty, the first line sets it */
    struct buffer raw;                 /* as read, and not yet taken */
    struct buffer bytes, noise;        /* what lines carried, and all other text */
    bool saw_other_token;
};

/* Appends at least one line, even for no bytes. */
void lines_put(const char *token, const char *data, size_t size, struct buffer *out);
/* Moves the whole lines of `raw` to `bytes` and `noise`. */
void lines_take(struct line_reader *reader);
void line_reader_free(struct line_reader *reader);
