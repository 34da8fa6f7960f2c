/* A call from its line to its answer. It is always in one of three states: busy (in a handler or
 * the store), parked (waiting for something that may take for ever), or ready to go on once its
 * client keeps up. A parked or ready call is freed when its client goes. */
#pragma once

#include "field_json.h"
#include "server.h"

struct call;
typedef void call_step(struct call *call);

struct call {
    const struct method *method;
    struct connection *connection;
    struct rpc *rpc;
    struct core *core;
    json_t *id;
    enum {
        CALL_BUSY,
        CALL_PARKED,
        CALL_READY,
    } state;
    size_t size;   /* of its line */
    size_t weight; /* what more it may take while it is busy */
    TAILQ_ENTRY(call) link;
    struct store_task task;
    void (*run)(struct db *db, struct call *call);
    call_step *next, *on_timeout;
    uv_timer_t *timer;
    bool timed_out;
    bool has_parked; /* and so no limit refuses it later */
};

enum {
    METHOD_RECORDS = 3,
    CALL_LARGE_WEIGHT = 2 << 20,
};

/* A method's own struct starts with a `struct call`, and holds its parameters as records. Those of
 * type FIELD_NESTED are gone when `handle` returns. */
struct method {
    const char *name;
    call_step *handle;
    size_t size;
    struct {
        const struct field_table *table;
        size_t offset;
    } records[METHOD_RECORDS];
    call_step *release; /* frees what is not in the records; may be NULL */
    bool has_large_reply;
};

#define METHOD(own_name, own_struct, handler)                                                      \
    .name = (own_name), .size = sizeof(struct own_struct), .handle = (handler)
#define RECORD(own_struct, member, record_table)                                                   \
    {                                                                                              \
        &(record_table), offsetof(struct own_struct, member)                                       \
    }

const struct method *method_find(const char *name, struct failure *failure);

void call_start(struct connection *connection, const char *line, size_t size);
/* These four end the call. `result` is consumed. */
void call_reply(struct call *call, json_t *result);
void call_fail(struct call *call, const struct failure *failure);
void call_fail_job(struct call *call, const struct failure *failure, long job);
void call_free(struct call *call);
PRINTF_LIKE(3) void call_refuse(struct call *call, enum failure_kind kind, const char *format, ...);
bool fail_unknown_job(struct failure *failure, int64_t id);

/* Runs `run` on the store's thread, then `next` here; a failure ends the call. */
void call_store(struct call *call, enum store_kind kind,
                void (*run)(struct db *db, struct call *call), call_step *next);
/* Goes on when all that has been changed so far is synced. */
void call_sync(struct call *call, call_step *next);
/* For a busy call that turns out to be large: fewer are then started beside it. */
void call_add_weight(struct call *call, size_t bytes);
/* Goes on with `next` once its client keeps up. */
void call_defer(struct call *call, call_step *next);
bool call_may_park(const struct call *call, struct failure *failure);
/* May end the call instead: past the limit, or when its client has gone. */
void call_park(struct call *call);
/* Does nothing unless it is parked. */
void call_wake(struct call *call, call_step *next);
/* After `duration`, sets `timed_out` and wakes it with `step`. */
void call_set_timeout(struct call *call, int64_t duration, call_step *step);
void call_resume(struct call *call);
