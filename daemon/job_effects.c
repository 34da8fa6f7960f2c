/* What the core decides about jobs, on its way to the disk; and from there to the clients. */
#include "daemon.h"

#include <stdio.h>

static const struct attempt lost_report = {
    .state = JOB_LOST, .reason = "the machine went down while it may have been running"};
static const struct buffer no_output;
const struct worker_result lost_with_the_machine = {.report = &lost_report,
                                                    .output = {&no_output, &no_output}};

struct sync_task {
    struct store_task task;
    void (*done)(void *context);
    void *context;
};

static void synced(struct store_task *task, const struct failure *failure)
{
    AUTO_FREE struct sync_task *self = (struct sync_task *)task;
    self->done(self->context);
}

void daemon_after_sync(struct daemon *daemon, void (*done)(void *context), void *context)
{
    struct sync_task *self = xmalloc(sizeof *self);
    *self = (struct sync_task){{.kind = STORE_CHANGE, .done = synced}, done, context};
    store_add(daemon->store, &self->task);
}

struct mark_task {
    struct store_task task;
    struct daemon *daemon;
    int64_t id, serial;
    struct job_payload *payload;
};

static void mark(struct db *db, struct store_task *task)
{
    struct mark_task *self = (struct mark_task *)task;
    job_payload_free(self->payload);
    self->payload = db_job_mark(db, self->id);
}

static void unmark(struct db *db, struct store_task *task)
{
    db_job_unmark(db, ((struct mark_task *)task)->id);
}

static void marked(struct store_task *task, const struct failure *failure)
{
    AUTO_FREE struct mark_task *self = (struct mark_task *)task;
    daemon_read_clocks(self->daemon);
    if (self->payload &&
        !core_job_marked(self->daemon->core, self->id, self->serial, self->payload))
        job_payload_free(self->payload);
}

static void add_mark_task(struct daemon *daemon, const struct job *job,
                          void (*run)(struct db *db, struct store_task *task))
{
    struct mark_task *self = xmalloc(sizeof *self);
    *self = (struct mark_task){{STORE_CHANGE, run, marked}, daemon, job->id, job->run->mark_serial};
    store_add(daemon->store, &self->task);
}

void effect_mark(void *daemon, const struct job *job)
{
    add_mark_task(daemon, job, mark);
}

void effect_unmark(void *daemon, const struct job *job)
{
    add_mark_task(daemon, job, unmark);
}

void effect_drop_payload(void *payload)
{
    job_payload_free(payload);
}

struct record_task {
    struct store_task task;
    struct daemon *daemon;
    struct pending_job pending;
    struct job_end end;
    struct ended_attempt attempt;
};

static void copy_attempt(struct ended_attempt *attempt, int64_t number,
                         const struct worker_result *result)
{
    attempt->number = number;
    attempt->has_files = result->report->state == JOB_LOST;
    fields_pack(&attempt_table, result->report, &attempt->report);
    for (int stream = 0; stream < STREAM_COUNT; stream++) {
        const struct buffer *output = result->output[stream];
        if (output->size)
            buffer_append(&attempt->output[stream], output->data, output->size);
        attempt->has_files |= (int64_t)output->size != result->report->sizes[stream];
    }
}

/* A result can wait to share a sync where no client waits for it, or where more are about to come.
 */
static void add_record_task(struct record_task *self, const struct job *job,
                            const struct worker_result *result)
{
    if (result && !result->urgent &&
        (job->pool->spare_count || !rpc_is_awaited(self->daemon->rpc, job->id)))
        store_add_unhurried(self->daemon->store, &self->task);
    else
        store_add(self->daemon->store, &self->task);
}

static void free_record_task(struct record_task *self)
{
    free(self->pending.pool);
    buffer_free(&self->pending.plan);
    free(self->end.reason);
    buffer_free(&self->attempt.report);
    for (int stream = 0; stream < STREAM_COUNT; stream++)
        buffer_free(&self->attempt.output[stream]);
    free(self);
}

static void save(struct db *db, struct store_task *task)
{
    struct record_task *self = (struct record_task *)task;
    db_job_save(db, &self->pending, &self->attempt);
}

static void saved(struct store_task *task, const struct failure *failure)
{
    struct record_task *self = (struct record_task *)task;
    rpc_tell_waiters(self->daemon->rpc, self->pending.id, (struct job_news){NEWS_PROGRESS});
    free_record_task(self);
}

void effect_save(void *daemon, const struct job *job, const void *report)
{
    struct record_task *self = xmalloc(sizeof *self);
    *self = (struct record_task){{STORE_CHANGE, save, saved},
                                 daemon,
                                 {job->id, job->priority, xstrdup(job->pool->record.name)}};
    if (job_plan(job))
        fields_pack(&job_plan_table, job_plan(job), &self->pending.plan);
    if (report)
        copy_attempt(&self->attempt, job_attempts_ended(job), report);
    add_record_task(self, job, report);
}

static void finish(struct db *db, struct store_task *task)
{
    struct record_task *self = (struct record_task *)task;
    db_job_finish(db, &self->end, &self->attempt);
}

static void finished(struct store_task *task, const struct failure *failure)
{
    struct record_task *self = (struct record_task *)task;
    struct daemon *daemon = self->daemon;
    const struct job *job = core_job(daemon->core, self->end.id);
    if (!job->unstored)
        rpc_publish_job(daemon->rpc, &(struct job_event){.id = job->id,
                                                         .attempt = self->attempt.number,
                                                         .pool = job->pool->record.name,
                                                         .reason = self->end.reason,
                                                         .state = self->end.state,
                                                         .report = &self->attempt.report});
    daemon_read_clocks(daemon);
    core_job_retire(daemon->core, self->end.id);
    rpc_tell_waiters(daemon->rpc, self->end.id, (struct job_news){NEWS_ENDED});
    retention_check_soon(daemon);
    free_record_task(self);
}

void effect_finish(void *daemon, const struct job *job, const char *reason, const void *report)
{
    struct record_task *self = xmalloc(sizeof *self);
    const struct core *core = ((struct daemon *)daemon)->core;
    const struct worker_result *result = report;
    int64_t time = result && result->report->ended ? result->report->ended : core->now[WALL];
    *self = (struct record_task){{STORE_CHANGE, finish, finished},
                                 daemon,
                                 .end = {job->id, time, job->outcome, xstrdup(reason)}};
    if (result)
        copy_attempt(&self->attempt, job_attempts_ended(job) + 1, result);
    add_record_task(self, job, result);
}

void effect_announce(void *context, const struct job *job)
{
    struct daemon *daemon = context;
    bool is_running = job->phase == PHASE_RUNNING;
    if (rpc_has_subscribers(daemon->rpc)) {
        AUTO_FREE char *worker = is_running ? worker_name(job->run->worker) : NULL;
        rpc_publish_job(daemon->rpc,
                        &(struct job_event){.id = job->id,
                                            .attempt = is_running ? job_attempts_ended(job) + 1 : 0,
                                            .pool = job->pool->record.name,
                                            .worker = worker,
                                            .state = job->state});
    }
    if (is_running)
        rpc_tell_waiters(daemon->rpc, job->id, (struct job_news){NEWS_PROGRESS});
}
