/* What the daemon tells a worker. */
#include "internal.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

struct pending_write {
    uv_write_t request;
    struct buffer frame;
};

static void free_write(uv_write_t *request, int status)
{
    struct pending_write *write = CONTAINER_OF(request, struct pending_write, request);
    buffer_free(&write->frame);
    free(write);
}

/* A write fails only when the worker has died, which the reading side finds out. */
void worker_link_send(struct worker_link *link, struct link_order *order)
{
    if (!link->pipe)
        return;
    uv_stream_t *stream = (uv_stream_t *)link->pipe;
    struct buffer frame = {0};
    order->stored = link->stored;
    link_put(&link_order_table, order, &frame);
    uv_buf_t bytes = {frame.data, frame.size};
    int written = uv_try_write(stream, &bytes, 1);
    if (written == (int)frame.size) {
        buffer_free(&frame);
        return;
    }
    size_t sent = (size_t)MAX(written, 0);
    bytes = (uv_buf_t){frame.data + sent, frame.size - sent};
    struct pending_write *write = xmalloc(sizeof *write);
    write->frame = frame;
    if (uv_write(&write->request, stream, &bytes, 1, free_write) != 0)
        free_write(&write->request, 0);
}

static struct link_order run_order(const struct worker_link *link, const struct worker_order *order)
{
    const struct pool_settings *settings = order->settings;
    struct link_order run = {
        .kind = ORDER_RUN,
        .job = order->claim.job,
        .attempt = order->claim.attempt,
        .slot = order->claim.slot,
        .units = order->claim.units,
        .spec = *order->spec,
        .new_env = !link->has_env || link->env_id != order->env_id,
        .pool_env = settings->env,
        .has_nice = GIVEN(settings, SETTING_NICE),
        .nice = settings->nice,
        .pool_limits = job_limits_of_pool(settings),
        .pool_timeout = settings->timeout,
        .hook_timeout = settings->hook_timeout,
        .on_start = settings->on_start,
        .on_end = settings->on_end,
        .warm = settings->warm,
    };
    if (run.new_env) {
        run.env = *order->env;
        run.identity = (char *)order->identity;
    }
    return run;
}

void worker_link_run(struct worker_link *link, const struct worker_order *order)
{
    struct link_order run = run_order(link, order);
    link->has_env = true;
    link->env_id = order->env_id;
    link->job = run.job;
    link->attempt = run.attempt;
    worker_link_send(link, &run);
}

/* An offer may never be read, so it cannot bring a new environment. */
bool worker_link_offer(struct worker_link *link, const struct worker_order *order)
{
    struct link_order run = run_order(link, order);
    if (!link->pipe || link->offers < 0 || run.new_env)
        return false;
    CLEANUP(buffer_free) struct buffer frame = {0};
    run.stored = link->stored;
    link_put(&link_order_table, &run, &frame);
    link->offered.job = run.job;
    link->offered.attempt = run.attempt;
    return frame.size <= PIPE_BUF && write(link->offers, frame.data, frame.size) > 0;
}

bool worker_link_recall(struct worker_link *link)
{
    char frame[PIPE_BUF];
    if (read(link->offers, frame, sizeof frame) > 0)
        return true;
    link->taken = link->offered;
    return false;
}

void worker_link_cancel(struct worker_link *link, int64_t job, int64_t grace)
{
    worker_link_send(link, &(struct link_order){.kind = ORDER_CANCEL, .job = job, .grace = grace});
}

void worker_link_signal(struct worker_link *link, int64_t job, int signal)
{
    worker_link_send(link,
                     &(struct link_order){.kind = ORDER_SIGNAL, .job = job, .signal = signal});
}

void worker_link_suspend(struct worker_link *link, int64_t job, bool suspended)
{
    worker_link_send(
        link, &(struct link_order){.kind = ORDER_SUSPEND, .job = job, .suspended = suspended});
}

void worker_link_watch(struct worker_link *link, int64_t job, const int64_t seen[STREAM_COUNT])
{
    struct link_order watch = {
        .kind = ORDER_WATCH, .job = job, .seen = {seen[STREAM_STDOUT], seen[STREAM_STDERR]}};
    worker_link_send(link, &watch);
}

void worker_link_input(struct worker_link *link, int64_t job, int64_t offset,
                       const struct buffer *data, bool end)
{
    struct link_order input = {
        .kind = ORDER_INPUT, .job = job, .offset = offset, .data = *data, .end = end};
    worker_link_send(link, &input);
}

/* The receipt rides along with the next order, unless the worker is waiting for it. */
void worker_link_stored(struct worker_link *link, int64_t receipt)
{
    link->stored = MAX(link->stored, receipt);
    if (link->urgent && link->stored >= link->urgent) {
        link->urgent = 0;
        worker_link_send(link, &(struct link_order){.kind = ORDER_STORED});
    }
}

void worker_link_retire(struct worker_link *link)
{
    worker_link_send(link, &(struct link_order){.kind = ORDER_RETIRE});
}
