#include "call.h"

#include "access.h"
#include "clock.h"
#include "message.h"
#include "tpool_limits.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

void rpc_read_clocks(struct rpc *rpc)
{
    core_set_time(rpc->core, clock_steady(), clock_wall());
}

/* Counts the call into its state, or out of it. */
static void account(struct call *call, bool in)
{
    struct connection *connection = call->connection;
    size_t one = in ? 1 : (size_t)-1;
    struct call_list *list = call->state == CALL_PARKED ? &connection->parked : &connection->ready;
    if (call->state == CALL_BUSY) {
        connection->busy_calls += one;
        connection->busy_bytes += one * (call->size + call->weight);
    } else {
        connection->waiting_calls += one;
        connection->waiting_bytes += one * call->size;
        connection->peer.usage->waiting_calls += one;
        connection->peer.usage->waiting_bytes += one * call->size;
        if (in)
            TAILQ_INSERT_TAIL(list, call, link);
        else
            TAILQ_REMOVE(list, call, link);
    }
    connection_want_turn(connection);
}

static void set_state(struct call *call, int state)
{
    account(call, false);
    call->state = state;
    account(call, true);
}

static void free_handle(uv_handle_t *handle)
{
    free(handle);
}

void call_free(struct call *call)
{
    const struct method *method = call->method;
    if (method->release)
        method->release(call);
    for (size_t i = 0; i < METHOD_RECORDS && method->records[i].table; i++)
        fields_free(method->records[i].table, (char *)call + method->records[i].offset);
    if (call->timer)
        uv_close((uv_handle_t *)call->timer, free_handle);
    account(call, false);
    json_decref(call->id);
    free(call);
}

void call_reply(struct call *call, json_t *result)
{
    if (call->id && !call->connection->peer_gone)
        message_append_result(&call->connection->outbox.bytes, call->id, result);
    json_decref(result);
    call_free(call);
}

void call_fail_job(struct call *call, const struct failure *failure, long job)
{
    if (call->id && !call->connection->peer_gone)
        message_append_error(&call->connection->outbox.bytes, call->id, failure, job);
    call_free(call);
}

void call_fail(struct call *call, const struct failure *failure)
{
    call_fail_job(call, failure, -1);
}

void call_refuse(struct call *call, enum failure_kind kind, const char *format, ...)
{
    struct failure failure = {kind};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(failure.message, sizeof failure.message, format, arguments);
    va_end(arguments);
    call_fail(call, &failure);
}

bool fail_unknown_job(struct failure *failure, int64_t id)
{
    return fail(failure, FAILURE_UNKNOWN_JOB, "there is no job %" PRId64, id);
}

static bool decode_params(struct call *call, json_t *params, struct failure *failure)
{
    const struct field_table *tables[METHOD_RECORDS + 1] = {0};
    void *records[METHOD_RECORDS];
    for (size_t i = 0; i < METHOD_RECORDS; i++) {
        tables[i] = call->method->records[i].table;
        records[i] = (char *)call + call->method->records[i].offset;
    }
    return fields_from_json(tables, records, params, failure);
}

void call_start(struct connection *connection, const char *line, size_t size)
{
    struct request request;
    struct failure failure;
    const struct method *method = request_parse(line, size, &request, &failure)
                                      ? method_find(request.method, &failure)
                                      : NULL;
    if (!method) {
        if (request.id)
            message_append_error(&connection->outbox.bytes, request.id, &failure, -1);
        json_decref(request.message);
        return;
    }
    struct call *call = xcalloc(1, method->size);
    *call = (struct call){.method = method,
                          .connection = connection,
                          .rpc = connection->rpc,
                          .core = connection->rpc->core,
                          .id = json_incref(request.id),
                          .size = size,
                          .weight = method->has_large_reply ? CALL_LARGE_WEIGHT : 0};
    account(call, true);
    rpc_read_clocks(call->rpc);
    if (access_check_method(call, &failure) && decode_params(call, request.params, &failure))
        method->handle(call);
    else
        call_fail(call, &failure);
    json_decref(request.message);
}

static void run_task(struct db *db, struct store_task *task)
{
    struct call *call = CONTAINER_OF(task, struct call, task);
    call->run(db, call);
}

static void task_done(struct store_task *task, const struct failure *failure)
{
    struct call *call = CONTAINER_OF(task, struct call, task);
    rpc_read_clocks(call->rpc);
    if (failure)
        call_fail(call, failure);
    else
        call->next(call);
}

void call_store(struct call *call, enum store_kind kind,
                void (*run)(struct db *db, struct call *call), call_step *next)
{
    call->task = (struct store_task){.kind = kind, .run = run ? run_task : NULL, .done = task_done};
    call->run = run;
    call->next = next;
    store_add(call->rpc->setup.store, &call->task);
}

void call_sync(struct call *call, call_step *next)
{
    call_store(call, STORE_CHANGE, NULL, next);
}

void call_add_weight(struct call *call, size_t bytes)
{
    call->weight += bytes;
    call->connection->busy_bytes += bytes;
}

bool call_may_park(const struct call *call, struct failure *failure)
{
    if (call->connection->waiting_calls >= LIMIT_WAITING_CALLS)
        return fail(failure, FAILURE_LIMIT,
                    "%d calls may wait on one connection at most; job.watch has no such limit",
                    LIMIT_WAITING_CALLS);
    const struct peer *peer = &call->connection->peer;
    if (!peer->is_admin && (peer->usage->waiting_calls >= SHARE_WAITING_CALLS ||
                            peer->usage->waiting_bytes + call->size > SHARE_WAITING_BYTES))
        return fail(failure, FAILURE_LIMIT,
                    "the calls of one user that wait may be %d, and %d MiB, at most",
                    SHARE_WAITING_CALLS, SHARE_WAITING_BYTES >> 20);
    return call->connection->waiting_bytes + call->size <= LIMIT_WAITING_BYTES ||
           fail(failure, FAILURE_LIMIT,
                "the calls that wait on one connection may be %d MiB at most",
                LIMIT_WAITING_BYTES >> 20);
}

void call_park(struct call *call)
{
    struct failure failure;
    if (call->connection->peer_gone) {
        call_free(call);
    } else if (call->timed_out) {
        call->on_timeout(call);
    } else if (call->has_parked || call_may_park(call, &failure)) {
        call->has_parked = true;
        set_state(call, CALL_PARKED);
    } else {
        call_fail(call, &failure);
    }
}

void call_defer(struct call *call, call_step *next)
{
    call->next = next;
    set_state(call, CALL_READY);
}

void call_wake(struct call *call, call_step *next)
{
    if (call->state == CALL_PARKED)
        call_defer(call, next);
}

void call_resume(struct call *call)
{
    set_state(call, CALL_BUSY);
    rpc_read_clocks(call->rpc);
    call->next(call);
}

static void time_out(uv_timer_t *timer)
{
    struct call *call = timer->data;
    call->timed_out = true;
    call_wake(call, call->on_timeout);
}

void call_set_timeout(struct call *call, int64_t duration, call_step *step)
{
    call->on_timeout = step;
    call->timed_out = duration == 0;
    if (call->timed_out)
        return;
    call->timer = xmalloc(sizeof *call->timer);
    uv_timer_init(call->rpc->setup.loop, call->timer);
    call->timer->data = call;
    /* The loop's clock is rounded down, and a timeout must not come early. */
    uv_update_time(call->rpc->setup.loop);
    uv_timer_start(call->timer, time_out, (uint64_t)(duration / MILLISECOND + 2), 0);
}
