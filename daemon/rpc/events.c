/* events.subscribe, which is answered at once and then stays parked for as long as its client. */
#include "events.h"

#include "access.h"
#include "bytes_json.h"
#include "clock.h"
#include "message.h"
#include "methods.h"
#include "tpool_limits.h"

enum {
    MOST_BEHIND = 1 << 20,
};

struct subscribe_params {
    uint64_t given;
    char *pool;
};

static const struct field subscribe_rows[] = {{FIELD(subscribe_params, pool, FIELD_NAME)}};
static const struct field_table subscribe_table = FIELD_TABLE(subscribe_params, subscribe_rows);

struct subscriber {
    struct call call;
    struct subscribe_params params;
    LIST_ENTRY(subscriber) link;
    bool is_listed;
    int64_t dropped;
};

static void send_event(struct subscriber *subscriber, json_t *event)
{
    struct connection *connection = subscriber->call.connection;
    message_append_notification(&connection->outbox.bytes, "event", event);
    connection_want_turn(connection);
}

/* A woken call goes on once its client has caught up. */
static void tell_dropped(struct call *call)
{
    struct subscriber *self = (struct subscriber *)call;
    json_auto_t *event = json_pack("{so ss sI}", "time", seconds_to_json(clock_wall()), "type",
                                   "dropped", "count", (json_int_t)self->dropped);
    send_event(self, event);
    self->dropped = 0;
    call_park(call);
}

/* `owner` is a job's, or ANY_USER for an event that all may see. */
static void publish(struct rpc *rpc, const char *pool, uid_t owner, json_t *event)
{
    struct subscriber *subscriber;
    LIST_FOREACH(subscriber, &rpc->subscribers, link) {
        if (subscriber->params.pool && strcmp(subscriber->params.pool, pool) != 0)
            continue;
        if (subscriber->dropped ||
            outbox_backlog(&subscriber->call.connection->outbox) >= MOST_BEHIND) {
            subscriber->dropped++;
            call_wake(&subscriber->call, tell_dropped);
        } else if (owner != ANY_USER && !access_owns(&subscriber->call, owner)) {
            json_auto_t *trimmed = json_copy(event);
            access_trim_job(&subscriber->call, owner, trimmed);
            send_event(subscriber, trimmed);
        } else {
            send_event(subscriber, event);
        }
    }
    json_decref(event);
}

bool rpc_has_subscribers(const struct rpc *rpc)
{
    return !LIST_EMPTY(&rpc->subscribers);
}

void rpc_publish_job(struct rpc *rpc, const struct job_event *job)
{
    if (!rpc_has_subscribers(rpc))
        return;
    json_t *event = json_pack(
        "{so ss sI ss ss so* ss*}", "time", seconds_to_json(clock_wall()), "type", "job", "id",
        (json_int_t)job->id, "pool", job->pool, "state", job_state_names[job->state], "attempt",
        job->attempt ? json_integer(job->attempt) : NULL, "worker", job->worker);
    CLEANUP(attempt_free) struct attempt report = {0};
    const uint64_t shown =
        1 << ATTEMPT_EXIT_CODE | 1 << ATTEMPT_SIGNAL | 1 << ATTEMPT_REASON | 1 << ATTEMPT_WORKER;
    if (job->report && fields_unpack(&attempt_table, job->report->data, job->report->size, &report))
        fields_to_json(&attempt_table, &report, ~shown, event);
    if (job->reason)
        json_object_set_new(event, "reason", text_to_json(job->reason));
    uid_t owner = job_owner(rpc->core, core_job(rpc->core, job->id));
    if (rpc->core->is_shared)
        json_object_set_new(event, "uid", json_integer(owner));
    publish(rpc, job->pool, owner, event);
}

void events_publish_pool(struct rpc *rpc, const struct pool *pool)
{
    if (rpc_has_subscribers(rpc))
        publish(rpc, pool->record.name, ANY_USER,
                json_pack("{so ss ss ss sb}", "time", seconds_to_json(clock_wall()), "type", "pool",
                          "name", pool->record.name, "state", pool_state_names[pool->record.state],
                          "paused", pool->record.paused));
}

static bool may_subscribe(const struct subscriber *self, struct failure *failure)
{
    if (self->call.connection->subscriptions == LIMIT_SUBSCRIPTIONS)
        return fail(failure, FAILURE_LIMIT, "a connection may have %d subscriptions at most",
                    LIMIT_SUBSCRIPTIONS);
    return call_may_park(&self->call, failure) &&
           (!self->params.pool || core_find_pool(self->call.core, self->params.pool, failure));
}

static void subscribe(struct call *call)
{
    struct subscriber *self = (struct subscriber *)call;
    struct failure failure;
    if (!may_subscribe(self, &failure)) {
        call_fail(call, &failure);
        return;
    }
    json_auto_t *result = json_object();
    if (call->id)
        message_append_result(&call->connection->outbox.bytes, call->id, result);
    LIST_INSERT_HEAD(&call->rpc->subscribers, self, link);
    self->is_listed = true;
    call->connection->subscriptions++;
    call_park(call);
}

static void release(struct call *call)
{
    struct subscriber *self = (struct subscriber *)call;
    if (self->is_listed)
        LIST_REMOVE(self, link);
    call->connection->subscriptions -= self->is_listed;
}

const struct method method_events_subscribe = {
    METHOD("events.subscribe", subscriber, subscribe),
    .records = {RECORD(subscriber, params, subscribe_table)}, .release = release};
