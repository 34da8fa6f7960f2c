/* One end of the link that runs through a launcher. It never blocks, so a stalled network holds up
 * no time limit. */
#pragma once

#include "lines.h"
#include "link.h"

#include <poll.h>

struct channel {
    int in, out; /* each is -1 once it has ended */
    struct line_reader reader;
    size_t taken; /* of the reader's bytes */
    struct buffer unsent;
    size_t sent;
    int64_t last_heard, last_spoke, nudge_due; /* on the steady clock */
};

void channel_open(struct channel *channel, int in, int out);
void channel_close(struct channel *channel);
void channel_send(struct channel *channel, const struct field_table *table, const void *record);
/* What to poll for writing. */
struct pollfd channel_writable(const struct channel *channel);
void channel_write(struct channel *channel);
/* Reads once; false where nothing came. */
bool channel_read(struct channel *channel);
/* As link_take. Call it until the frame is not whole. */
enum link_status channel_take(struct channel *channel, const struct field_table *table,
                              void *record);
/* The other end is sure to say more, and has no answer coming. */
void channel_expect_more(struct channel *channel);
/* Sends an empty line where one is due, and after a silence of `longest_silence` unless that is 0.
 * Returns when to come back. */
int64_t channel_advance(struct channel *channel, int64_t longest_silence);
