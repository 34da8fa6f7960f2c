#include "relay.h"

#include "allocation.h"
#include "clock.h"
#include "hook.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* Time for a remote worker to stop its job and leave by itself. */
#define LEAVING_TIME (TREE_GRACE + 2 * SECOND)

enum {
    SIGNS_OF_LIFE = 6, /* within the remote worker's patience */
    NAME_BYTES = 255,
};

void relay_open(struct worker *worker)
{
    worker->relay = xcalloc(1, sizeof *worker->relay);
    worker->relay->ends = NEVER;
    launcher_start(&worker->relay->launcher, worker);
}

char *relay_copy_text(const char *text, size_t most)
{
    return text ? xmemdup(text, strnlen(text, most)) : NULL;
}

void relay_tell_place(const struct worker *worker)
{
    const struct relay *relay = worker->relay;
    struct link_report place = relay->place;
    place.kind = REPORT_PLACED;
    place.uptime = relay->ends == NEVER ? 0 : relay->ends;
    place.text = place.node ? NULL : relay->launcher.said.data;
    if (worker->job || !relay->dismissed)
        uplink_send(&worker->uplink, &place);
}

/* "srun: job 12 queued and waiting for resources" */
static void find_allocation(struct relay *relay)
{
    static const char start[] = "srun: job ";
    const char *found = strstr(relay->launcher.said.data, start);
    size_t digits = found ? strspn(found + strlen(start), "0123456789") : 0;
    if (digits && !relay->place.allocation)
        relay->place.allocation = xmemdup(found + strlen(start), digits);
}

static void welcome(struct worker *worker, const struct link_report *hello)
{
    struct relay *relay = worker->relay;
    relay->greeted = true;
    if (hello->version != LINK_VERSION) {
        relay->fault = xstrdup("the node has tpoold-worker of another version of tpool");
        return;
    }
    CLEANUP(link_order_free) struct link_order order = {.kind = ORDER_WELCOME};
    /* Only what means the same on another machine. */
    const struct journal_header *own = &worker->recorder.header;
    journal_put_header(&(struct journal_header){.pool = own->pool,
                                                .number = own->number,
                                                .boot_id = own->boot_id,
                                                .directory = own->directory,
                                                .instance_id = own->instance_id,
                                                .system_socket = own->system_socket},
                       &order.data);
    channel_send(&relay->launcher.channel, &link_order_table, &order);
}

static void take_place(struct worker *worker, const struct link_report *placed)
{
    struct relay *relay = worker->relay;
    link_report_free(&relay->place);
    relay->place =
        (struct link_report){.node = relay_copy_text(placed->node, NAME_BYTES),
                             .allocation = relay_copy_text(placed->allocation, NAME_BYTES),
                             .time_left = MIN(MAX(placed->time_left, 0), DURATION_MAX),
                             .patience = MIN(MAX(placed->patience, SECOND), DAY)};
    if (relay->place.time_left)
        relay->ends = clock_steady() + relay->place.time_left;
    buffer_free(&relay->launcher.said);
    relay_tell_place(worker);
}

static void take_report(struct worker *worker, const struct link_report *report)
{
    struct relay *relay = worker->relay;
    if (report->kind == REPORT_HELLO && !relay->greeted) {
        welcome(worker, report);
    } else if (report->kind == REPORT_PLACED && report->node && !relay->place.node) {
        take_place(worker, report);
    } else if (report->kind == REPORT_LOG) {
        hook_log(worker, report->data.data, report->data.size);
        channel_expect_more(&relay->launcher.channel);
    } else if (worker->job && worker->job->order.job == report->job && !relay->has_result) {
        relay_take_job_report(worker, report);
    }
}

void relay_wait(struct worker *worker, int64_t deadline)
{
    struct relay *relay = worker->relay;
    struct launcher *launcher = &relay->launcher;
    int64_t due = channel_advance(&launcher->channel, relay->place.patience / SIGNS_OF_LIFE);
    launcher_wait(launcher, worker, MIN(due, deadline));
    for (enum link_status status = LINK_WHOLE; status == LINK_WHOLE && !relay->fault;) {
        CLEANUP(link_report_free) struct link_report report = {0};
        status = channel_take(&launcher->channel, &link_report_table, &report);
        if (status == LINK_WHOLE)
            take_report(worker, &report);
        else if (status == LINK_BROKEN)
            relay->fault = xstrdup("the launcher has garbled the link");
    }
    if (relay->fault)
        descriptor_close(&launcher->channel.in);
    if (launcher->said_more && !relay->place.node) {
        find_allocation(relay);
        relay_tell_place(worker);
    }
    launcher->said_more = false;
}

/* It stays for a second after the daemon has stopped giving it jobs, for one that is on its way. */
void relay_idle(struct worker *worker)
{
    struct relay *relay = worker->relay;
    int64_t last = relay->ends == NEVER ? NEVER : relay->ends - ALLOCATION_MARGIN + SECOND;
    if (!launcher_is_silent(&relay->launcher))
        relay_wait(worker, last);
    if (launcher_is_silent(&relay->launcher) || clock_steady() >= last)
        worker->leaving = true;
}

void relay_dismiss(struct worker *worker, bool whole)
{
    struct relay *relay = worker->relay;
    struct launcher *launcher = &relay->launcher;
    relay->dismissed = worker->leaving = true;
    launcher_dismiss(launcher, relay->greeted || launcher_is_silent(launcher) ? LEAVING_TIME : 0);
    while (!launcher->tree.exited || !launcher_is_silent(launcher) || launcher->errors >= 0)
        relay_wait(worker, launcher->tree.exited ? 0 : NEVER);
    if (whole && !launcher->tree.empty)
        tree_stop(&launcher->tree, TREE_GRACE);
    while (launcher->tree.stopping && !launcher->tree.empty)
        relay_wait(worker, NEVER);
}

const char *relay_close(struct worker *worker)
{
    struct relay *relay = worker->relay;
    bool unasked = launcher_is_silent(&relay->launcher) && !relay->is_retiring;
    descriptor_close(&worker->uplink.listener);
    relay_dismiss(worker, false);
    if (!relay->fault && unasked)
        relay->fault = launcher_explain(&relay->launcher);
    return relay->fault;
}
