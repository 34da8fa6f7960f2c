#include "outbox.h"

#include "xalloc.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>
#include <utlist.h>

enum {
    ATTACHMENT_WEIGHT = 512 << 10,
    KEPT_CAPACITY = 64 << 10,
};

struct attachment {
    struct attachment *next;
    size_t at, count;
    int files[OUTBOX_FILES_PER_LINE];
};

void outbox_attach(struct outbox *outbox, const int *files, size_t count)
{
    struct attachment *attachment = xmalloc(sizeof *attachment);
    *attachment = (struct attachment){.at = outbox->bytes.size, .count = count};
    memcpy(attachment->files, files, count * sizeof *files);
    LL_APPEND(outbox->attachments, attachment);
    outbox->attachment_count++;
}

static void drop_attachment(struct outbox *outbox)
{
    struct attachment *first = outbox->attachments;
    outbox->attachments = first->next;
    outbox->attachment_count--;
    for (size_t i = 0; i < first->count; i++)
        close(first->files[i]);
    free(first);
}

size_t outbox_backlog(const struct outbox *outbox)
{
    return outbox->bytes.size - outbox->sent + outbox->attachment_count * ATTACHMENT_WEIGHT;
}

/* Up to the next byte that has files of its own. */
static ssize_t send_stretch(struct outbox *outbox, int socket)
{
    const struct attachment *next = outbox->attachments,
                            *own = next && next->at == outbox->sent ? next : NULL;
    next = own ? own->next : next;
    struct iovec stretch = {outbox->bytes.data + outbox->sent,
                            (next ? next->at : outbox->bytes.size) - outbox->sent};
    struct msghdr message = {.msg_iov = &stretch, .msg_iovlen = 1};
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof own->files)] = {0};
    if (own) {
        size_t size = own->count * sizeof(int);
        message.msg_control = control;
        message.msg_controllen = CMSG_SPACE(size);
        struct cmsghdr header = {
            .cmsg_len = CMSG_LEN(size), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
        memcpy(control, &header, sizeof header);
        memcpy(control + CMSG_LEN(0), own->files, size);
    }
    ssize_t count = sendmsg(socket, &message, MSG_NOSIGNAL | MSG_DONTWAIT);
    if (count > 0 && own)
        drop_attachment(outbox);
    return count;
}

static void drop_sent(struct outbox *outbox)
{
    buffer_drop_front(&outbox->bytes, outbox->sent);
    for (struct attachment *attachment = outbox->attachments; attachment;
         attachment = attachment->next)
        attachment->at -= outbox->sent;
    outbox->sent = 0;
    if (outbox->bytes.size == 0 && outbox->bytes.capacity > KEPT_CAPACITY)
        buffer_free(&outbox->bytes);
}

bool outbox_send(struct outbox *outbox, int socket)
{
    ssize_t count = 0;
    while (outbox->sent < outbox->bytes.size && (count = send_stretch(outbox, socket)) > 0)
        outbox->sent += (size_t)count;
    bool alive = count >= 0 || errno == EAGAIN || errno == EINTR;
    if (outbox->sent * 2 >= outbox->bytes.size)
        drop_sent(outbox);
    return alive;
}

void outbox_clear(struct outbox *outbox)
{
    while (outbox->attachments)
        drop_attachment(outbox);
    buffer_free(&outbox->bytes);
    outbox->sent = 0;
}
