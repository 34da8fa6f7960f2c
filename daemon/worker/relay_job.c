/* One attempt of a job, from the relay's side. */
#include "relay.h"

#include "clock.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    TEXT_BYTES = 2 << 10,
    /* Far more than a remote worker sends ahead, even when it empties a stopped job's pipes. */
    MOST_HELD_BYTES = 32 << 20,
};

static void send_order(struct relay *relay, const struct job *job, struct link_order order)
{
    order.job = job->order.job;
    channel_send(&relay->launcher.channel, &link_order_table, &order);
}

static void pass_requests_on(struct relay *relay, struct job *job)
{
    if (job->cancel_requested)
        send_order(relay, job, (struct link_order){.kind = ORDER_CANCEL, .grace = job->grace});
    for (; job->signals; job->signals &= job->signals - 1)
        send_order(
            relay, job,
            (struct link_order){.kind = ORDER_SIGNAL, .signal = __builtin_ctzll(job->signals) + 1});
    if (job->suspend_requested)
        send_order(relay, job,
                   (struct link_order){.kind = ORDER_SUSPEND, .suspended = job->wants_suspended});
    if (job->input.answer_due)
        send_order(relay, job,
                   (struct link_order){.kind = ORDER_INPUT,
                                       .offset = job->input.taken,
                                       .data = job->input.pending,
                                       .end = job->input.ending});
    job->cancel_requested = job->suspend_requested = job->input.answer_due = false;
}

/* A small stream comes whole with the result, of which the start may be here already. */
static void take_result(struct relay *relay, struct job *job, const struct link_report *ended)
{
    if (!fields_unpack(&attempt_table, ended->outcome.data, ended->outcome.size, &relay->result) ||
        relay->result.state >= JOB_STATE_COUNT || !job_state_is_final(relay->result.state)) {
        relay->fault = xstrdup("its worker's report cannot be read");
        return;
    }
    relay->has_result = true;
    relay->is_retiring = ended->retiring;
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++) {
        const struct buffer *whole = &ended->output[stream];
        size_t known = (size_t)job->captures[stream].size;
        if (whole->size > known)
            capture_add(&job->captures[stream], whole->data + known, whole->size - known);
    }
}

static void take_input_answer(struct input *input, const struct link_report *answer)
{
    int64_t taken =
        MIN(MAX(answer->offset, input->taken) - input->taken, (int64_t)input->pending.size);
    buffer_drop_front(&input->pending, answer->closed ? input->pending.size : (size_t)taken);
    input->taken += taken;
}

void relay_take_job_report(struct worker *worker, const struct link_report *report)
{
    struct job *job = worker->job;
    if (report->kind == REPORT_ENDED) {
        take_result(worker->relay, job, report);
    } else if (report->kind == REPORT_PRINTED) {
        for (enum stream stream = 0; stream < STREAM_COUNT; stream++)
            if (report->output[stream].size)
                capture_add(&job->captures[stream], report->output[stream].data,
                            report->output[stream].size);
        if (job->captures[STREAM_STDOUT].held.size + job->captures[STREAM_STDERR].held.size >
            MOST_HELD_BYTES)
            worker->relay->fault = xstrdup("it sent more output than could be stored");
    } else if (report->kind == REPORT_NOTE) {
        job->suspended = report->suspended;
        free(job->note);
        job->note = relay_copy_text(report->text, TEXT_BYTES);
        job_send_note(worker, job);
    } else if (report->kind == REPORT_INPUT_TAKEN) {
        take_input_answer(&job->input, report);
        uplink_send(&worker->uplink, &(struct link_report){.kind = REPORT_INPUT_TAKEN,
                                                           .job = job->order.job,
                                                           .offset = job->input.taken,
                                                           .closed = report->closed});
    }
}

/* Returns why a large stream cannot be written, or 0. The remote worker reads only a little ahead
 * of what is confirmed, so a full disk holds the job up as it would here. */
static int store_output(struct relay *relay, struct job *job)
{
    int trouble = 0;
    bool has_grown = false;
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++) {
        struct capture *capture = &job->captures[stream];
        bool large = capture_is_large(capture);
        int error = large || !relay->has_result ? capture_flush(capture) : 0;
        trouble = error && large ? error : trouble;
        has_grown |= capture->written > relay->confirmed[stream];
        relay->confirmed[stream] = capture->written;
    }
    if (has_grown && !relay->has_result)
        send_order(relay, job,
                   (struct link_order){
                       .kind = ORDER_CONFIRM,
                       .seen = {relay->confirmed[STREAM_STDOUT], relay->confirmed[STREAM_STDERR]}});
    return trouble;
}

/* Returns whether output waits for room. */
static bool tend_output(struct worker *worker, struct job *job, bool was_waiting)
{
    int error = store_output(worker->relay, job);
    const char *wait = capture_explain_wait(error);
    if (error && !wait && !job_is_settled(job)) {
        job_settle(job, JOB_FAILED, xasprintf("cannot store its output: %s", strerror(error)));
        send_order(worker->relay, job,
                   (struct link_order){.kind = ORDER_CANCEL, .grace = TREE_GRACE});
    }
    if (wait || was_waiting)
        job_set_note(worker, job, wait);
    job_answer_watch(worker, job);
    return wait != NULL;
}

static void follow(struct worker *worker, struct job *job)
{
    struct relay *relay = worker->relay;
    for (bool waits = false, cancelled = false; !worker->terminated;) {
        cancelled |= job->cancel_requested;
        if (!relay->has_result)
            pass_requests_on(relay, job);
        waits = tend_output(worker, job, waits);
        if (relay->has_result && waits && cancelled)
            job_settle(job, JOB_CANCELLED, xstrdup("cancelled"));
        bool was_stopped = cancelled || relay->result.state == JOB_TIMED_OUT;
        if (relay->has_result ? !waits || was_stopped : launcher_is_silent(&relay->launcher))
            return;
        relay_wait(worker, waits ? clock_steady() + CAPTURE_DISK_RETRY : NEVER);
    }
    job_obey_stop(worker, job, NULL);
}

static void settle_lost(struct worker *worker, struct job *job)
{
    struct relay *relay = worker->relay;
    relay_dismiss(worker, true);
    store_output(relay, job);
    AUTO_FREE char *cause =
        relay->fault ? xstrdup(relay->fault) : launcher_explain(&relay->launcher);
    job_settle(job, JOB_LOST, xasprintf("its worker on %s is gone: %s", relay->place.node, cause));
}

/* Times stay this machine's, as the node's clock may be off. */
static void adopt_result(struct relay *relay, struct job *job)
{
    struct attempt *result = &relay->result;
    job_settle(job, (enum job_state)result->state,
               result->unstarted && result->reason
                   ? xasprintf("%.*s (on %s)", TEXT_BYTES, result->reason, relay->place.node)
                   : relay_copy_text(result->reason, TEXT_BYTES));
    job->outcome.cold_reason = relay_copy_text(result->cold_reason, TEXT_BYTES);
    /* Only numbers and switches are taken as they come. */
    for (size_t row = 0; row < attempt_table.count; row++) {
        enum field_storage storage = field_storage(&attempt_table.fields[row]);
        if (row == ATTEMPT_STARTED || (storage != STORED_NUMBER && storage != STORED_BOOL))
            field_clear(&attempt_table, result, row);
    }
    fields_fill(&attempt_table, &job->outcome, result);
}

void relay_run(struct worker *worker, struct job *job)
{
    struct relay *relay = worker->relay;
    struct link_order run = job->order;
    run.new_env = worker->env_is_unsent;
    run.env = run.new_env ? worker->env : (struct buffer){0};
    worker->env_is_unsent = false;
    send_order(relay, job, run);
    follow(worker, job);
    if (!relay->has_result || relay->result.state == JOB_LOST)
        settle_lost(worker, job);
    else
        adopt_result(relay, job);
    job->outcome.node = xstrdup(relay->place.node);
    job->outcome.allocation = xstrdup(relay->place.allocation);
    worker->leaving |= relay->is_retiring || launcher_is_silent(&relay->launcher);
    attempt_free(&relay->result);
    relay->has_result = false;
    memset(relay->confirmed, 0, sizeof relay->confirmed);
}
