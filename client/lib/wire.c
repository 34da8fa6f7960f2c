/* JSON-RPC lines in and out, without blocking. */
#include "internal.h"

#include "tpool_limits.h"

#include <errno.h>
#include <search.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    READ_BYTES = 60 << 10, /* a larger buffer would cost each short run a mapping */
    SEND_AHEAD_BYTES = 256 << 10,
};

const char *const stream_names[STREAM_COUNT] = {"stdout", "stderr"};

static int by_id(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

static void encode(struct tpool *tpool, struct tpool_future *future)
{
    size_t start = tpool->out.size;
    json_auto_t *call = json_pack("{sssIsssO}", "jsonrpc", "2.0", "id", (json_int_t)future->id,
                                  "method", future->method, "params", future->params);
    struct failure failure = out_of_memory_failure;
    if (call && json_append_line(call, &tpool->out) &&
        (tpool->out.size - start <= LIMIT_MESSAGE_BYTES ||
         fail(&failure, FAILURE_LIMIT, "a message may have %d MiB at most",
              LIMIT_MESSAGE_BYTES >> 20)) &&
        tsearch(future, &tpool->in_flight, by_id)) {
        future_move(future, &tpool->sent);
        tpool->gate = resume_is_gate(future) ? future : NULL;
        return;
    }
    tpool->out.size = start;
    resume_refused(future, &failure, -1);
}

static bool fill(struct tpool *tpool)
{
    tpool->out.size = tpool->out_sent = 0;
    while (!tpool->gate && !TAILQ_EMPTY(&tpool->unsent) && tpool->out.size < SEND_AHEAD_BYTES)
        if (!resume_answer_locally(TAILQ_FIRST(&tpool->unsent)))
            encode(tpool, TAILQ_FIRST(&tpool->unsent));
    return tpool->out.size > 0;
}

void wire_send(struct tpool *tpool)
{
    while (tpool->socket >= 0) {
        if (tpool->out_sent == tpool->out.size && !fill(tpool)) {
            connection_await_room(tpool, false);
            return;
        }
        ssize_t count = send(tpool->socket, tpool->out.data + tpool->out_sent,
                             tpool->out.size - tpool->out_sent, MSG_NOSIGNAL);
        /* A broken connection is left to the reader, which first takes the answers still in it. */
        if (count < 0) {
            connection_await_room(tpool, true);
            return;
        }
        tpool->out_sent += (size_t)count;
    }
}

static int next_descriptor(struct tpool *tpool)
{
    int fd = -1;
    if (tpool->descriptors.size) {
        memcpy(&fd, tpool->descriptors.data, sizeof fd);
        buffer_drop_front(&tpool->descriptors, sizeof fd);
    }
    return fd;
}

static struct failure failure_from(const json_t *error)
{
    struct failure failure;
    const char *message = json_string_value(json_object_get(error, "message"));
    fail(&failure, (enum failure_kind)json_integer_value(json_object_get(error, "code")), "%s",
         message ? message : "the daemon's answer has no result");
    return failure;
}

static void take_answer(struct tpool *tpool, struct tpool_future *future, const json_t *answer)
{
    tdelete(future, &tpool->in_flight, by_id);
    if (tpool->gate == future)
        tpool->gate = NULL;
    if (!future->restores)
        tpool->missing_since = 0;
    json_t *result = json_object_get(answer, "result"), *error = json_object_get(answer, "error");
    if (!result) {
        struct failure failure = failure_from(error);
        const json_t *job = json_object_get(json_object_get(error, "data"), "job");
        resume_refused(future, &failure, job ? json_integer_value(job) : -1);
        return;
    }
    for (int stream = 0; stream < STREAM_COUNT; stream++)
        if (json_is_true(
                json_object_get(json_object_get(result, stream_names[stream]), "descriptor")))
            future->descriptors[stream] = next_descriptor(tpool);
    if (!resume_answered(future, json_incref(result)))
        connection_abort(tpool, &out_of_memory_failure);
}

static void take_line(struct tpool *tpool, const char *line, size_t size)
{
    struct failure failure;
    json_error_t error;
    json_auto_t *message = json_loadb(line, size, JSON_ALLOW_NUL, &error);
    int64_t id = json_integer_value(json_object_get(message, "id"));
    struct tpool_future **future = tfind(&id, &tpool->in_flight, by_id);
    if (future) {
        take_answer(tpool, *future, message);
    } else if (json_object_get(message, "method")) {
        json_array_append(tpool->events, json_object_get(message, "params"));
    } else {
        /* An error that belongs to no call is about the connection itself. */
        if (message)
            failure = failure_from(json_object_get(message, "error"));
        else
            fail(&failure, FAILURE_PARSE, "cannot read the daemon's answer: %s", error.text);
        connection_abort(tpool, &failure);
    }
}

static void take_lines(struct tpool *tpool, size_t unsearched)
{
    struct buffer *in = &tpool->in;
    size_t start = 0;
    for (const char *end; (end = memchr(in->data + unsearched, '\n', in->size - unsearched));) {
        unsearched = (size_t)(end - in->data) + 1;
        take_line(tpool, in->data + start, unsearched - start);
        if (tpool->socket < 0)
            return;
        start = unsearched;
    }
    buffer_drop_front(in, start);
}

void wire_receive(struct tpool *tpool)
{
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(STREAM_COUNT * sizeof(int))];
    } control;
    if (tpool->socket < 0)
        return;
    if (!buffer_try_reserve(&tpool->in, READ_BYTES) ||
        !buffer_try_reserve(&tpool->descriptors, sizeof control)) {
        connection_abort(tpool, &out_of_memory_failure);
        return;
    }
    struct iovec room = {tpool->in.data + tpool->in.size, READ_BYTES};
    struct msghdr message = {.msg_iov = &room,
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    ssize_t count = recvmsg(tpool->socket, &message, MSG_CMSG_CLOEXEC);
    if (count <= 0) {
        if (count == 0 || errno != EAGAIN)
            connection_lost(tpool);
        return;
    }
    const struct cmsghdr *header = CMSG_FIRSTHDR(&message);
    if (header && header->cmsg_type == SCM_RIGHTS)
        buffer_append(&tpool->descriptors, CMSG_DATA(header), header->cmsg_len - CMSG_LEN(0));
    if (message.msg_flags & MSG_CTRUNC) {
        connection_abort(tpool, &(struct failure){FAILURE_SYSTEM, "out of file descriptors"});
        return;
    }
    tpool->in.size += (size_t)count;
    take_lines(tpool, tpool->in.size - (size_t)count);
}

static void keep(void *future)
{
}

void wire_reset(struct tpool *tpool)
{
    for (int fd; (fd = next_descriptor(tpool)) >= 0;)
        close(fd);
    buffer_free(&tpool->descriptors);
    buffer_free(&tpool->in);
    buffer_free(&tpool->out);
    tpool->out_sent = 0;
    tdestroy(tpool->in_flight, keep);
    tpool->in_flight = NULL;
    tpool->gate = NULL;
}
