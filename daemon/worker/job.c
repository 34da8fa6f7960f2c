#include "job.h"

#include "clock.h"
#include "command.h"
#include "environment.h"
#include "hook.h"
#include "login.h"
#include "owner.h"
#include "relay.h"
#include "strlist.h"
#include "tree.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

struct job *job_new(struct link_order *order)
{
    struct job *job = xcalloc(1, sizeof *job);
    job->order = *order;
    *order = (struct link_order){0};
    job->input.pipe = -1;
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++) {
        job->captures[stream] = capture_make(job->order.job, job->order.attempt, stream);
        job->seen[stream] = NEVER;
    }
    return job;
}

void job_free(struct job *job)
{
    if (!job)
        return;
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++)
        capture_free(&job->captures[stream]);
    link_order_free(&job->order);
    job_spec_free(&job->spec);
    input_free(&job->input);
    attempt_free(&job->outcome);
    free(job->note);
    free(job);
}

void job_request(struct job *job, const struct link_order *order)
{
    if (order->kind == ORDER_CANCEL) {
        job->grace = job->cancel_requested ? MIN(job->grace, order->grace) : order->grace;
        job->cancel_requested = true;
    } else if (order->kind == ORDER_SIGNAL && order->signal >= 1 && order->signal <= 64) {
        job->signals |= UINT64_C(1) << (order->signal - 1);
    } else if (order->kind == ORDER_SUSPEND) {
        job->suspend_requested = true;
        job->wants_suspended = order->suspended;
    } else if (order->kind == ORDER_WATCH) {
        for (enum stream stream = 0; stream < STREAM_COUNT; stream++)
            if (order->seen[stream] >= 0)
                job->seen[stream] = MIN(job->seen[stream], order->seen[stream]);
    } else if (order->kind == ORDER_INPUT) {
        input_add(&job->input, order);
    } else if (order->kind == ORDER_CONFIRM) {
        for (enum stream stream = 0; stream < STREAM_COUNT; stream++)
            job->captures[stream].confirmed = order->seen[stream];
    }
}

bool job_is_settled(const struct job *job)
{
    return GIVEN(&job->outcome, ATTEMPT_STATE);
}

void job_settle(struct job *job, enum job_state state, char *reason)
{
    if (job_is_settled(job)) {
        free(reason);
        return;
    }
    GIVE(&job->outcome, ATTEMPT_STATE);
    job->outcome.state = state;
    job->outcome.reason = reason;
}

void job_obey_stop(const struct worker *worker, struct job *job, struct tree *tree)
{
    if (job->cancel_requested) {
        job->cancel_requested = false;
        job_settle(job, JOB_CANCELLED, xstrdup("cancelled"));
        if (tree)
            tree_stop(tree, job->grace);
    }
    if (worker->terminated) {
        job_settle(job, JOB_LOST, xstrdup("its worker was told to stop, as in a system shutdown"));
        if (tree)
            tree_stop(tree, TREE_GRACE);
    }
}

void job_send_note(const struct worker *worker, const struct job *job)
{
    struct link_report note = {
        .kind = REPORT_NOTE, .job = job->order.job, .text = job->note, .suspended = job->suspended};
    uplink_send(&worker->uplink, &note);
}

void job_set_note(const struct worker *worker, struct job *job, const char *text)
{
    if (text == job->note || (text && job->note && strcmp(text, job->note) == 0))
        return;
    free(job->note);
    job->note = xstrdup(text);
    job_send_note(worker, job);
}

void job_answer_watch(const struct worker *worker, struct job *job)
{
    if (job->captures[STREAM_STDOUT].written <= job->seen[STREAM_STDOUT] &&
        job->captures[STREAM_STDERR].written <= job->seen[STREAM_STDERR])
        return;
    job->seen[STREAM_STDOUT] = job->seen[STREAM_STDERR] = NEVER;
    uplink_send(&worker->uplink,
                &(struct link_report){.kind = REPORT_OUTPUT, .job = job->order.job});
}

/* A fact that does not apply is set empty, so that none is inherited from the submitter. */
static void add_end_facts(struct buffer *facts, const struct attempt *outcome)
{
    strlist_addf(facts, "TPOOL_JOB_STATE=%s", job_state_names[outcome->state]);
    strlist_addf(facts, "TPOOL_REASON=%s", outcome->reason ? outcome->reason : "");
    strlist_add(facts, "TPOOL_EXIT_CODE=");
    strlist_add(facts, "TPOOL_SIGNAL=");
    if (GIVEN(outcome, ATTEMPT_EXIT_CODE))
        strlist_addf(facts, "TPOOL_EXIT_CODE=%" PRId64, outcome->exit_code);
    if (outcome->signal)
        strlist_addf(facts, "TPOOL_SIGNAL=%" PRId64, outcome->signal);
}

/* Where jobs become their owners, a hook stays root and so gets nothing of the owner's but facts.
 */
static char *run_hook(struct worker *worker, struct hook *hook)
{
    const struct job *job = worker->job;
    CLEANUP(buffer_free) struct buffer overrides = {0};
    CLEANUP(buffer_free) struct buffer login = {0};
    const struct identity *owner = owner_get();
    if (owner)
        login_add_env(&login, geteuid());
    environment_add_job(&overrides, worker, job, !owner);
    strlist_addf(&overrides, "TPOOL_UID=%u", owner ? owner->uid : geteuid());
    strlist_addf(&overrides, "TPOOL_HOOK=%s", hook->name);
    strlist_addf(&overrides, "TPOOL_JOB_NAME=%s", job->spec.name ? job->spec.name : "");
    if (!hook->before)
        add_end_facts(&overrides, &job->outcome);
    AUTO_FREE char **env = environment_merge(owner ? &login : &worker->env, &overrides);
    hook->env = env;
    hook->directory = owner ? "/" : job->spec.cwd;
    hook->umask = owner ? 022 : (mode_t)job->spec.umask;
    hook->timeout = job->order.hook_timeout;
    return hook_run(worker, hook);
}

static void fail_unstarted(struct job *job, char *reason)
{
    job_settle(job, JOB_FAILED, reason);
    job->outcome.unstarted = true;
    job->outcome.exit_code = 126;
    GIVE(&job->outcome, ATTEMPT_EXIT_CODE);
}

static void run_on_start(struct worker *worker, struct job *job)
{
    struct hook hook = {.name = "on-start", .text = job->order.on_start, .before = job};
    char *reason = run_hook(worker, &hook);
    if (!reason || job_is_settled(job)) {
        free(reason);
        buffer_free(&hook.output);
        return;
    }
    fail_unstarted(job, reason);
    job->captures[STREAM_STDERR].held = hook.output;
    job->captures[STREAM_STDERR].size = (int64_t)hook.output.size;
}

static void run_on_end(struct worker *worker, const struct job *job)
{
    struct hook hook = {.name = "on-end", .text = job->order.on_end};
    free(run_hook(worker, &hook));
    buffer_free(&hook.output);
}

static void seal_output(struct job *job)
{
    struct attempt *outcome = &job->outcome;
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++) {
        int error = capture_seal(&job->captures[stream]);
        if (error && outcome->state == JOB_SUCCEEDED) {
            outcome->state = JOB_FAILED;
            outcome->reason = xasprintf("cannot store its output: %s", strerror(error));
        }
        outcome->sizes[stream] = job->captures[stream].size;
    }
}

void job_conclude(struct worker *worker, bool with_hook)
{
    struct job *job = worker->job;
    job->outcome.ended = clock_wall();
    job->outcome.worker = xstrdup(worker->name);
    STRLIST_FOREACH(units, &job->order.units)
        if (strchr(units, '='))
            strlist_add(&job->outcome.units, units);
    seal_output(job);
    struct link_report ended = {
        .kind = REPORT_ENDED,
        .job = job->order.job,
        .attempt = job->order.attempt,
        .output = {job->captures[STREAM_STDOUT].held, job->captures[STREAM_STDERR].held},
        .retiring = worker->leaving || worker->terminated || worker->has_leftovers,
    };
    fields_pack(&attempt_table, &job->outcome, &ended.outcome);
    if (!recorder_append(&worker->recorder, &ended))
        ended.urgent = ended.retiring = true;
    if (worker->terminated || worker->uplink.connection < 0)
        recorder_sync(&worker->recorder);
    if (with_hook)
        run_on_end(worker, job);
    /* Leftovers must never be taken for part of a later job. */
    worker->leaving = ended.retiring = ended.retiring || worker->has_leftovers;
    /* Before the result goes, since the daemon looks then whether the offer is still there. */
    if (!ended.retiring && !ended.urgent &&
        job->outcome.ended - job->outcome.started < BRIEF_ATTEMPT)
        uplink_take_offer(worker);
    uplink_send(&worker->uplink, &ended);
    buffer_free(&ended.outcome);
    job_free(job);
    worker->job = NULL;
}

static bool begin(struct worker *worker, struct job *job)
{
    struct link_order *order = &job->order;
    if (order->new_env) {
        buffer_free(&worker->env);
        worker->env = order->env;
        order->env = (struct buffer){0};
        /* Below a launcher the worker is the owner already. */
        owner_set(geteuid() == 0 ? order->identity : NULL);
        worker->env_is_unsent = true;
    }
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++)
        job->captures[stream].channel = worker->uplink.channel;
    job->outcome.started = clock_wall();
    struct link_report begun = {.kind = REPORT_BEGUN,
                                .job = order->job,
                                .attempt = order->attempt,
                                .slot = order->slot,
                                .units = order->units,
                                .started = job->outcome.started,
                                .uptime = clock_steady(),
                                .owner = owner_get() ? owner_get()->uid : 0};
    return recorder_append(&worker->recorder, &begun);
}

bool job_run_next(struct worker *worker)
{
    struct job *job = worker->next;
    if (!begin(worker, job))
        return false;
    worker->job = job;
    worker->next = NULL;
    if (!fields_unpack(&job_spec_table, job->order.spec.data, job->order.spec.size, &job->spec) ||
        job->spec.argv.size == 0 || !job->spec.cwd)
        fail_unstarted(job, xstrdup("its stored command is damaged"));
    job_obey_stop(worker, job, NULL);
    if (worker->relay && !job_is_settled(job))
        relay_run(worker, job);
    if (job->order.on_start && !job_is_settled(job))
        run_on_start(worker, job);
    struct failure failure;
    if (!job_is_settled(job) && !confine_begin(&job->confinement, worker, job, &failure))
        fail_unstarted(job, xstrdup(failure.message));
    bool runs = !job_is_settled(job);
    if (runs)
        command_run(worker, job);
    confine_end(&job->confinement, worker, &job->outcome);
    job_conclude(worker, runs && job->order.on_end);
    return true;
}
