/* What is yet to be sent on a socket: lines, some with open files. A zeroed outbox is empty. */
#pragma once

#include "buffer.h"

enum {
    OUTBOX_FILES_PER_LINE = 2,
};

struct outbox {
    struct buffer bytes;
    size_t sent;
    struct attachment *attachments;
    size_t attachment_count;
};

/* Takes the files over; they go with the next byte that is appended. */
void outbox_attach(struct outbox *outbox, const int *files, size_t count);
/* An open file counts as many bytes, so that a bound on the backlog bounds those too. */
size_t outbox_backlog(const struct outbox *outbox);
/* Sends what the socket takes. False when its peer reads no more. */
bool outbox_send(struct outbox *outbox, int socket);
void outbox_clear(struct outbox *outbox);
