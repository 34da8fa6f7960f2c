#include "uplink.h"

#include "relay.h"
#include "remote.h"

#include <err.h>
#include <limits.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    READ_BYTES = 8 << 10,
    KEPT_BYTES = 32 << 10,
};

int uplink_descriptor(const struct uplink *uplink)
{
    return uplink->connection >= 0 ? uplink->connection : uplink->listener;
}

/* This may block, but a socket holds more than a worker says between two orders. A write fails only
 * when the daemon has gone, which the reading side finds out. */
void uplink_send(const struct uplink *uplink, const struct link_report *report)
{
    if (uplink->channel)
        channel_send(uplink->channel, &link_report_table, report);
    if (uplink->channel || uplink->connection < 0)
        return;
    CLEANUP(buffer_free) struct buffer frame = {0};
    link_put(&link_report_table, report, &frame);
    for (size_t sent = 0; sent < frame.size;) {
        ssize_t size = write(uplink->connection, frame.data + sent, frame.size - sent);
        if (size <= 0)
            return;
        sent += (size_t)size;
    }
}

static void accept_daemon(struct worker *worker)
{
    struct uplink *uplink = &worker->uplink;
    uplink->connection = accept4(uplink->listener, NULL, NULL, SOCK_CLOEXEC);
    if (worker->relay)
        relay_tell_place(worker);
    uplink_send(uplink, &(struct link_report){
                            .kind = REPORT_HELLO, .version = LINK_VERSION, .pid = getpid()});
    if (worker->job && (worker->job->note || worker->job->suspended))
        job_send_note(worker, worker->job);
}

/* The next daemon cannot know of an order that has not begun, so it never may. */
static void drop_daemon(struct worker *worker)
{
    descriptor_close(&worker->uplink.connection);
    descriptor_close(&worker->uplink.offers);
    buffer_free(&worker->uplink.received);
    job_free(worker->next);
    worker->next = NULL;
    recorder_sync(&worker->recorder);
    /* The next daemon would take it for ready, and it may still be pending. */
    if (worker->relay && !worker->job)
        descriptor_close(&worker->uplink.listener);
}

bool uplink_take_order(struct worker *worker, struct link_order *order)
{
    worker->recorder.stored = MAX(worker->recorder.stored, order->stored);
    if (order->kind == ORDER_RUN) {
        if (worker->next)
            return false;
        worker->next = job_new(order);
    } else if (order->kind == ORDER_RETIRE) {
        worker->leaving = true;
    } else if (worker->next && worker->next->order.job == order->job) {
        job_request(worker->next, order);
    } else if (worker->job && worker->job->order.job == order->job) {
        job_request(worker->job, order);
    }
    return true;
}

void uplink_take_offer(struct worker *worker)
{
    char frame[PIPE_BUF];
    ssize_t size = worker->next || worker->uplink.offers < 0
                       ? 0
                       : read(worker->uplink.offers, frame, sizeof frame);
    CLEANUP(link_order_free) struct link_order order = {0};
    size_t at = 0;
    if (size <= 0)
        return;
    if (link_take(&link_order_table, &(struct buffer){frame, (size_t)size}, &at, &order) ==
        LINK_WHOLE)
        uplink_take_order(worker, &order);
    else
        worker->leaving = true;
}

static bool take_orders(struct worker *worker)
{
    struct buffer *received = &worker->uplink.received;
    size_t at = 0;
    enum link_status status;
    do {
        CLEANUP(link_order_free) struct link_order order = {0};
        status = link_take(&link_order_table, received, &at, &order);
        if (status == LINK_WHOLE && !uplink_take_order(worker, &order))
            status = LINK_BROKEN;
    } while (status == LINK_WHOLE);
    buffer_drop_front(received, at);
    if (received->size == 0 && received->capacity > KEPT_BYTES)
        buffer_free(received);
    if (status == LINK_BROKEN)
        warnx("%s cannot understand its daemon", worker->name);
    return status != LINK_BROKEN;
}

static bool receive(struct uplink *uplink)
{
    struct buffer *received = &uplink->received;
    size_t room = MAX(READ_BYTES, received->size);
    buffer_reserve(received, room);
    ssize_t size = read(uplink->connection, received->data + received->size, room);
    if (size > 0)
        received->size += (size_t)size;
    return size > 0;
}

void uplink_serve(struct worker *worker)
{
    if (worker->remote) {
        remote_serve(worker);
        return;
    }
    if (worker->uplink.connection >= 0) {
        if (receive(&worker->uplink) && take_orders(worker))
            return;
        drop_daemon(worker);
    }
    accept_daemon(worker);
}
