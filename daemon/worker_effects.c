/* Between the core's workers and the processes that they stand for. */
#include "daemon.h"

#include <unistd.h>

/* Outlives the core's worker: until the process is gone and its results are synced. */
struct worker_host {
    struct daemon *daemon;
    struct worker_link *link;
    struct worker *worker; /* NULL once the core is done with it */
    bool unsettled;
};

static struct worker_link *link_of(const struct job *job)
{
    return ((struct worker_host *)job->run->worker->host)->link;
}

void *effect_spawn(void *context, struct worker *worker, struct failure *failure)
{
    struct daemon *daemon = context;
    struct worker_host *host = xmalloc(sizeof *host);
    *host = (struct worker_host){daemon, .worker = worker};
    struct worker_identity identity = {
        worker->pool->record.name, worker->number, worker->guest,
        .launcher = worker->pool->settings.launcher,
        .owner = worker->tenant && daemon->core->is_shared ? worker->tenant->uid : 0};
    host->link = workers_start(daemon->workers, &identity, host, failure);
    if (host->link)
        return host;
    free(host);
    return NULL;
}

/* Also where root has started a plain daemon on the folder of a shared one. */
static bool becomes_owner(const struct core *core, const struct environment *environment)
{
    return core->is_shared || environment->owner != geteuid();
}

static struct worker_order order_for(const struct daemon *daemon, const struct job *job,
                                     int64_t slot)
{
    const struct job_payload *payload = job->run->payload;
    const struct environment *environment = payload->environment;
    return (struct worker_order){
        .claim = {.job = job->id,
                  .attempt = job_attempts_ended(job) + 1,
                  .slot = slot,
                  .units = job->run->units},
        .spec = &payload->spec,
        .env = &environment->entries,
        .env_id = environment->id,
        .identity = becomes_owner(daemon->core, environment) ? environment->identity : NULL,
        .settings = &job->pool->settings,
    };
}

void effect_start(void *daemon, const struct job *job)
{
    struct worker_order order = order_for(daemon, job, job->run->slot);
    worker_link_run(link_of(job), &order);
}

bool effect_offer(void *daemon, const struct worker *worker, const struct job *job)
{
    struct worker_order order = order_for(daemon, job, worker->job->run->slot);
    return worker_link_offer(link_of(worker->job), &order);
}

bool effect_recall(void *daemon, const struct worker *worker)
{
    return worker_link_recall(((struct worker_host *)worker->host)->link);
}

void effect_cancel(void *daemon, const struct job *job)
{
    worker_link_cancel(link_of(job), job->id, job->run->grace);
}

void effect_retire(void *daemon, struct worker *worker)
{
    struct worker_host *host = worker->host;
    host->worker = NULL;
    worker_link_retire(host->link);
}

void effect_watch_output(const struct job *job, const int64_t seen[STREAM_COUNT])
{
    worker_link_watch(link_of(job), job->id, seen);
}

void effect_input(const struct job *job, int64_t offset, const struct buffer *data, bool end)
{
    worker_link_input(link_of(job), job->id, offset, data, end);
}

void effect_signal(const struct job *job, int signal)
{
    worker_link_signal(link_of(job), job->id, signal);
}

void effect_suspend(const struct job *job, bool suspended)
{
    worker_link_suspend(link_of(job), job->id, suspended);
}

int effect_worker_pid(const struct worker *worker)
{
    return worker_link_pid(((struct worker_host *)worker->host)->link);
}

static void *on_found(void *context, struct worker_link *link,
                      const struct worker_identity *identity)
{
    struct daemon *daemon = context;
    struct pool *pool = core_pool(daemon->core, identity->pool);
    struct worker_host *host = xmalloc(sizeof *host);
    *host = (struct worker_host){daemon, link, .unsettled = true};
    host->worker =
        pool ? core_worker_found(daemon->core, pool, identity->number, identity->guest, host)
             : NULL;
    if (host->worker)
        core_worker_launched_by(daemon->core, host->worker, identity->launcher, identity->owner);
    daemon->unsettled_workers++;
    return host;
}

/* The core, with its clocks read; NULL where it is done with this worker. */
static struct core *core_for(const struct worker_host *host)
{
    daemon_read_clocks(host->daemon);
    return host->worker ? host->daemon->core : NULL;
}

static void on_began(void *owner, const struct worker_claim *claim)
{
    struct worker_host *host = owner;
    if (core_for(host))
        core_worker_began(host->daemon->core, host->worker, claim->job, claim->attempt, claim->slot,
                          &claim->units, claim->started);
}

static void settle(struct worker_host *host)
{
    if (host->unsettled)
        loop_worker_settled(host->daemon);
    host->unsettled = false;
}

static void tell_waiters(const struct worker_host *host, struct job_news news)
{
    if (host->worker && host->worker->job)
        rpc_tell_waiters(host->daemon->rpc, host->worker->job->id, news);
}

static void on_adopted(void *owner)
{
    struct worker_host *host = owner;
    if (core_for(host))
        core_worker_adopted(host->daemon->core, host->worker);
    else
        worker_link_retire(host->link);
    tell_waiters(host, (struct job_news){NEWS_PROGRESS});
    settle(host);
}

static void on_placed(void *owner, const struct worker_place *place)
{
    struct worker_host *host = owner;
    if (core_for(host) && host->worker->place)
        core_worker_placed(host->daemon->core, host->worker,
                           &(struct place){(char *)place->node, (char *)place->allocation,
                                           (char *)place->message, place->ends, place->length});
}

struct receipt_task {
    struct store_task task;
    struct worker_link *link;
    int64_t receipt;
};

static void acknowledge(struct store_task *task, const struct failure *failure)
{
    AUTO_FREE struct receipt_task *self = (struct receipt_task *)task;
    worker_link_stored(self->link, self->receipt);
}

static void on_ended(void *owner, const struct worker_result *result)
{
    struct worker_host *host = owner;
    if (core_for(host))
        core_attempt_ended(host->daemon->core, host->worker, result->job, result->attempt,
                           (enum job_state)result->report->state, result, result->retiring);
    struct receipt_task *self = xmalloc(sizeof *self);
    *self = (struct receipt_task){
        {.kind = STORE_CHANGE, .done = acknowledge}, host->link, result->receipt};
    store_add_unhurried(host->daemon->store, &self->task);
}

static void on_note(void *owner, const char *text, bool suspended)
{
    struct worker_host *host = owner;
    if (host->worker)
        core_worker_note(host->worker, text, suspended);
    tell_waiters(host, (struct job_news){NEWS_PROGRESS});
}

static void on_output(void *owner)
{
    tell_waiters(owner, (struct job_news){NEWS_PROGRESS});
}

static void on_input_taken(void *owner, int64_t offset, bool closed)
{
    tell_waiters(owner, (struct job_news){NEWS_INPUT_TAKEN, offset, closed});
}

static void release(void *context)
{
    AUTO_FREE struct worker_host *host = context;
    worker_link_release(host->link);
}

static void on_gone(void *owner, const char *why)
{
    struct worker_host *host = owner;
    if (host->worker && why && !host->unsettled) {
        AUTO_FREE char *name = worker_name(host->worker);
        daemon_log("%s: %s", name, why);
    }
    if (core_for(host))
        core_worker_gone(host->daemon->core, host->worker, why);
    host->worker = NULL;
    settle(host);
    daemon_after_sync(host->daemon, release, host);
}

const struct worker_events daemon_worker_events = {
    .found = on_found,
    .began = on_began,
    .adopted = on_adopted,
    .placed = on_placed,
    .ended = on_ended,
    .note = on_note,
    .output = on_output,
    .input_taken = on_input_taken,
    .gone = on_gone,
};
