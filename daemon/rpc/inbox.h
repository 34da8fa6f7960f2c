/* What has come from a socket, cut into lines. A zeroed inbox is empty. No I/O. */
#pragma once

#include "buffer.h"

struct inbox {
    struct buffer bytes;
    size_t taken, searched; /* handled, and known to hold no newline */
    bool is_skipping;
    bool has_ended; /* no more will come, so the last line needs no newline */
};

enum inbox_status {
    INBOX_NO_LINE,
    INBOX_LINE,
    INBOX_TOO_LONG, /* told once; the rest of that line is passed over as it comes */
};

/* Passes over blank lines. `line` holds until the inbox is next changed. */
enum inbox_status inbox_take(struct inbox *inbox, size_t limit, const char **line, size_t *size);
/* What is known so far of a line that has no end yet. */
size_t inbox_unfinished(const struct inbox *inbox);
/* Gives that line up. */
void inbox_skip_line(struct inbox *inbox);
/* Frees what has been handled, and says how many bytes that was. */
size_t inbox_drop_taken(struct inbox *inbox);
