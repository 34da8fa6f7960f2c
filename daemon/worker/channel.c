#include "channel.h"

#include "clock.h"
#include "worker.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/param.h>
#include <unistd.h>

/* Slurm's sockets hold a second small write back until the first is acknowledged, and TCP delays
 * that by 40 ms unless it can ride on an answer. So an end that waits for more sends an empty line.
 * One that was not needed would hold up the next message in its turn, hence the pause. */
#define NUDGE_PAUSE (MILLISECOND / 2)

enum {
    READ_BYTES = 64 << 10,
    KEPT_BYTES = 32 << 10,
};

void channel_open(struct channel *channel, int in, int out)
{
    fcntl(in, F_SETFL, O_NONBLOCK);
    fcntl(out, F_SETFL, O_NONBLOCK);
    int64_t now = clock_steady();
    *channel = (struct channel){in, out, .last_heard = now, .last_spoke = now, .nudge_due = NEVER};
}

void channel_close(struct channel *channel)
{
    descriptor_close(&channel->in);
    descriptor_close(&channel->out);
    line_reader_free(&channel->reader);
    buffer_free(&channel->unsent);
}

static void drop_front(struct buffer *buffer, size_t *used)
{
    buffer_drop_front(buffer, *used);
    *used = 0;
    if (buffer->size == 0 && buffer->capacity > KEPT_BYTES)
        buffer_free(buffer);
}

void channel_write(struct channel *channel)
{
    struct buffer *unsent = &channel->unsent;
    if (unsent->size == 0)
        return;
    ssize_t size = write(channel->out, unsent->data + channel->sent, unsent->size - channel->sent);
    if (size >= 0) {
        channel->sent += (size_t)size;
    } else if (errno != EAGAIN) {
        descriptor_close(&channel->out);
        channel->sent = unsent->size;
    }
    if (2 * channel->sent >= unsent->size)
        drop_front(unsent, &channel->sent);
}

static void send_bytes(struct channel *channel, const char *data, size_t size)
{
    lines_put(channel->reader.token, data, size, &channel->unsent);
    channel->last_spoke = clock_steady();
    channel->nudge_due = NEVER;
    channel_write(channel);
}

void channel_send(struct channel *channel, const struct field_table *table, const void *record)
{
    CLEANUP(buffer_free) struct buffer frame = {0};
    link_put(table, record, &frame);
    send_bytes(channel, frame.data, frame.size);
}

struct pollfd channel_writable(const struct channel *channel)
{
    return (struct pollfd){channel->unsent.size ? channel->out : -1, POLLOUT};
}

bool channel_read(struct channel *channel)
{
    char piece[READ_BYTES];
    ssize_t size = read(channel->in, piece, sizeof piece);
    if (size <= 0) {
        if (size == 0 || errno != EAGAIN)
            descriptor_close(&channel->in);
        return false;
    }
    buffer_append(&channel->reader.raw, piece, (size_t)size);
    lines_take(&channel->reader);
    channel->last_heard = clock_steady();
    channel->nudge_due = NEVER;
    return true;
}

void channel_expect_more(struct channel *channel)
{
    channel->nudge_due = channel->last_heard + NUDGE_PAUSE;
}

enum link_status channel_take(struct channel *channel, const struct field_table *table,
                              void *record)
{
    struct line_reader *reader = &channel->reader;
    enum link_status status = link_take(table, &reader->bytes, &channel->taken, record);
    if (status != LINK_PARTIAL)
        return status;
    drop_front(&reader->bytes, &channel->taken);
    if (reader->token[0] && (reader->bytes.size || reader->raw.size))
        channel_expect_more(channel);
    return status;
}

static int64_t next_empty_line(const struct channel *channel, int64_t longest_silence)
{
    if (channel->unsent.size || channel->out < 0)
        return NEVER;
    return MIN(channel->nudge_due, longest_silence ? channel->last_spoke + longest_silence : NEVER);
}

int64_t channel_advance(struct channel *channel, int64_t longest_silence)
{
    if (clock_steady() >= next_empty_line(channel, longest_silence))
        send_bytes(channel, NULL, 0);
    return next_empty_line(channel, longest_silence);
}
