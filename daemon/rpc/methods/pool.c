#include "methods.h"
#include "pool_json.h"
#include "strlist.h"

#include "tpool_limits.h"
#include <inttypes.h>

struct pool_params {
    uint64_t given;
    char *name, *tie;
    int64_t timeout;
    bool one, now;
};

/* Each method takes the name, and at most one more. */
enum {
    PARAM_NAME,
    PARAM_MORE,
};
#define NAME_ROW                                                                                   \
    {                                                                                              \
        FIELD(pool_params, name, FIELD_NAME), .required = true                                     \
    }
#define PARAMS_TABLE(table, ...)                                                                   \
    static const struct field table##_rows[] = {NAME_ROW, __VA_ARGS__};                            \
    static const struct field_table table = FIELD_TABLE(pool_params, table##_rows)

PARAMS_TABLE(name_table, );
PARAMS_TABLE(create_table, {FIELD(pool_params, tie, FIELD_TEXT), .min = 1, .max = 256});
PARAMS_TABLE(prestart_table, {FIELD(pool_params, one, FIELD_BOOL)});
PARAMS_TABLE(shutdown_table, {FIELD(pool_params, now, FIELD_BOOL)});
PARAMS_TABLE(await_table, {FIELD(pool_params, timeout, FIELD_DURATION)});

struct pool_call {
    struct call call;
    struct pool_params params;
    struct pool_settings settings;
    json_t *last_seen; /* for a pool that is gone by the time of the answer */
    json_t *extra;
    struct pool_totals totals;
    LIST_ENTRY(pool_call) link;
    bool is_waiting;
};

static void read_totals(struct db *db, struct call *call)
{
    struct pool_call *self = (struct pool_call *)call;
    pool_totals_read(db, self->params.name, &self->totals);
}

static void answer(struct call *call)
{
    struct pool_call *self = (struct pool_call *)call;
    const struct pool *pool = core_pool(call->core, self->params.name);
    json_t *result = self->last_seen ? json_incref(self->last_seen)
                     : pool          ? pool_to_json(call, pool)
                                     : NULL;
    if (!result) {
        call_refuse(call, FAILURE_UNKNOWN_POOL, "pool '%s' was removed", self->params.name);
        return;
    }
    pool_totals_apply(&self->totals, result);
    if (self->extra)
        json_object_update(result, self->extra);
    call_reply(call, result);
}

static void fetch(struct call *call)
{
    call_store(call, STORE_READ, read_totals, answer);
}

static void sync_and_answer(struct call *call)
{
    call_sync(call, fetch);
}

static void follow(struct pool_call *self)
{
    LIST_INSERT_HEAD(&self->call.rpc->pool_waiters, self, link);
    self->is_waiting = true;
}

static void unfollow(struct pool_call *self)
{
    if (self->is_waiting)
        LIST_REMOVE(self, link);
    self->is_waiting = false;
}

void pool_waiters_wake(struct rpc *rpc, const struct pool *pool, bool removed)
{
    struct pool_call *self, *next;
    if (!removed && pool->record.state != POOL_TERMINATED)
        return;
    LIST_FOREACH_SAFE(self, &rpc->pool_waiters, link, next) {
        if (strcmp(self->params.name, pool->record.name) != 0)
            continue;
        unfollow(self);
        self->last_seen = pool_to_json(&self->call, pool);
        json_object_set_new(self->last_seen, "state",
                            json_string(pool_state_names[POOL_TERMINATED]));
        call_wake(&self->call, sync_and_answer);
    }
}

/* Ends the call where there is none. */
static struct pool *find(struct call *call)
{
    struct pool_call *self = (struct pool_call *)call;
    struct failure failure;
    struct pool *pool = core_find_pool(call->core, self->params.name, &failure);
    if (pool)
        follow(self);
    else
        call_fail(call, &failure);
    return pool;
}

static void answer_with_notes(struct pool_call *self, const struct pool *pool)
{
    json_t *notes = json_array();
    if (pool_settings_advice(&pool->settings))
        json_array_append_new(notes, json_string(pool_settings_advice(&pool->settings)));
    if (pool->record.origin == ORIGIN_CONFIG)
        json_array_append_new(
            notes,
            json_string("the config file names this pool, and wins at the next start or reload"));
    self->extra = json_pack("{so}", "notes", notes);
    sync_and_answer(&self->call);
}

void pools_untie(struct connection *connection)
{
    STRLIST_FOREACH(name, &connection->tied_pools) {
        struct pool *pool = core_pool(connection->rpc->core, name);
        const struct connection *other;
        TAILQ_FOREACH(other, &connection->rpc->connections, link)
            if (strlist_has(&other->tied_pools, name))
                pool = NULL;
        rpc_read_clocks(connection->rpc);
        if (pool)
            core_pool_tie(connection->rpc->core, pool, false);
    }
    buffer_free(&connection->tied_pools);
}

static bool may_add_pool(const struct core *core, struct failure *failure)
{
    return HASH_COUNT(core->pools) < LIMIT_POOLS ||
           fail(failure, FAILURE_LIMIT, "there may be %d pools at most", LIMIT_POOLS);
}

static void create(struct call *call)
{
    struct pool_call *self = (struct pool_call *)call;
    struct pool_record record = {self->params.name, self->params.tie, self->settings,
                                 .origin = self->params.tie ? ORIGIN_TIED : ORIGIN_CLIENT,
                                 .paused = self->settings.paused};
    struct pool *pool = core_pool(call->core, record.name);
    struct failure failure;
    if (!(pool && record.tie && pool->record.tie && strcmp(record.tie, pool->record.tie) == 0))
        pool = may_add_pool(call->core, &failure) &&
                       core_check_settings(call->core, record.name, &record.given, &failure)
                   ? core_pool_create(call->core, &record, &failure)
                   : NULL;
    if (!pool) {
        call_fail(call, &failure);
        return;
    }
    if (record.tie && !strlist_has(&call->connection->tied_pools, record.name))
        strlist_add(&call->connection->tied_pools, record.name);
    core_pool_tie(call->core, pool, true);
    follow(self);
    answer_with_notes(self, pool);
}

static bool apply_settings(struct pool_call *self, struct pool *pool, struct failure *failure)
{
    struct core *core = self->call.core;
    if (!self->settings.given)
        return fail(failure, FAILURE_INVALID, "say what to change");
    if (pool->settings.locked)
        return fail(failure, FAILURE_CONFLICT,
                    "pool '%s' is locked, so its settings cannot be changed", pool->record.name);
    pool_settings_inherit(&self->settings, &pool->record.given, &pool->settings);
    return core_check_settings(core, pool->record.name, &self->settings, failure) &&
           core_pool_configure(core, pool, &self->settings, pool->record.origin, failure);
}

static void set(struct call *call)
{
    struct pool *pool = find(call);
    struct failure failure;
    if (pool && apply_settings((struct pool_call *)call, pool, &failure))
        answer_with_notes((struct pool_call *)call, pool);
    else if (pool)
        call_fail(call, &failure);
}

static void get(struct call *call)
{
    if (find(call))
        fetch(call);
}

static void pause_or_resume(struct call *call)
{
    struct pool *pool = find(call);
    if (!pool)
        return;
    core_pool_pause(call->core, pool, call->method == &method_pool_pause);
    sync_and_answer(call);
}

static void prestart(struct call *call)
{
    struct pool_call *self = (struct pool_call *)call;
    struct pool *pool = find(call);
    if (!pool)
        return;
    self->extra = json_pack(
        "{sI}", "started",
        (json_int_t)core_pool_prestart(call->core, pool, self->params.one ? 1 : INT64_MAX));
    fetch(call);
}

static void shut_down(struct call *call)
{
    struct pool_call *self = (struct pool_call *)call;
    CLEANUP(id_set_free) struct id_set unstarted = {0};
    struct pool *pool = find(call);
    if (!pool)
        return;
    core_pool_shutdown(call->core, pool, self->params.now, &unstarted);
    id_set_normalize(&unstarted);
    if (self->params.now)
        self->extra = json_pack("{so}", "unstarted", id_set_to_json(&unstarted));
    sync_and_answer(call);
}

static void time_out(struct call *call)
{
    struct pool_call *self = (struct pool_call *)call;
    if (self->last_seen)
        sync_and_answer(call);
    else
        call_refuse(call, FAILURE_TIMEOUT, "pool '%s' has not terminated: it is in state %s",
                    self->params.name,
                    pool_state_names[core_pool(call->core, self->params.name)->record.state]);
}

static void await(struct call *call)
{
    struct pool_call *self = (struct pool_call *)call;
    const struct pool *pool = find(call);
    const struct job *caller = connection_caller(call->connection);
    if (pool && pool->record.state == POOL_TERMINATED) {
        sync_and_answer(call);
    } else if (pool && caller && caller->pool == pool) {
        call_refuse(call, FAILURE_CONFLICT,
                    "job %" PRId64 " cannot wait for its own pool, which ends only after it",
                    caller->id);
    } else if (pool) {
        if (GIVEN(&self->params, PARAM_MORE))
            call_set_timeout(call, self->params.timeout, time_out);
        call_park(call);
    }
}

static void remove_pool(struct call *call)
{
    struct pool *pool = find(call);
    struct failure failure;
    if (pool && core_pool_remove(call->core, pool, &failure)) {
        call->rpc->setup.host->pool_removed(call->rpc->setup.context);
        sync_and_answer(call);
    } else if (pool) {
        call_fail(call, &failure);
    }
}

static void answer_list(struct call *call)
{
    call_reply(call, json_pack("{so}", "pools",
                               pools_to_json(call, NULL, &((struct pool_call *)call)->totals)));
}

static void list(struct call *call)
{
    call_store(call, STORE_READ, read_totals, answer_list);
}

static void release(struct call *call)
{
    struct pool_call *self = (struct pool_call *)call;
    unfollow(self);
    json_decref(self->last_seen);
    json_decref(self->extra);
    pool_totals_free(&self->totals);
}

#define POOL_METHOD(verb, handler, table, ...)                                                     \
    const struct method method_pool_##verb = {                                                     \
        METHOD("pool." #verb, pool_call, handler),                                                 \
        .records = {RECORD(pool_call, params, table), __VA_ARGS__}, .release = release}
#define SETTINGS RECORD(pool_call, settings, pool_settings_table)

POOL_METHOD(create, create, create_table, SETTINGS);
POOL_METHOD(set, set, name_table, SETTINGS);
POOL_METHOD(get, get, name_table, );
POOL_METHOD(pause, pause_or_resume, name_table, );
POOL_METHOD(resume, pause_or_resume, name_table, );
POOL_METHOD(prestart, prestart, prestart_table, );
POOL_METHOD(shutdown, shut_down, shutdown_table, );
POOL_METHOD(await, await, await_table, );
POOL_METHOD(remove, remove_pool, name_table, );
const struct method method_pool_list = {METHOD("pool.list", pool_call, list), .release = release,
                                        .has_large_reply = true};
