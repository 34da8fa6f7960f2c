/* daemon.* and client.hello. */
#include "bytes_json.h"
#include "methods.h"

#include <unistd.h>

static json_t *config_path(const struct rpc *rpc)
{
    return text_to_json(rpc->setup.host->config_path(rpc->setup.context));
}

static void info(struct call *call)
{
    json_t *resources = json_array();
    for (size_t i = 0; i < call->core->resource_count; i++) {
        const struct resource *resource = &call->core->resources[i];
        json_array_append_new(resources, json_pack("{ss sI sI}", "name", resource->name, "total",
                                                   (json_int_t)resource->total, "used",
                                                   (json_int_t)resource->used));
    }
    call_reply(call, json_pack("{ss si so so so so}", "version", TPOOL_VERSION, "pid", getpid(),
                               "directory", text_to_json(call->rpc->setup.directory), "config",
                               config_path(call->rpc), "started",
                               seconds_to_json(call->rpc->started), "resources", resources));
}

const struct method method_daemon_info = {METHOD("daemon.info", call, info)};

static void answer_reload(struct call *call)
{
    call_reply(call, json_pack("{so}", "config", config_path(call->rpc)));
}

static void reload(struct call *call)
{
    struct failure failure;
    if (call->rpc->setup.host->reload(call->rpc->setup.context, &failure))
        call_sync(call, answer_reload);
    else
        call_fail(call, &failure);
}

const struct method method_daemon_reload = {METHOD("daemon.reload", call, reload)};

struct shutdown_params {
    uint64_t given;
    bool now;
};

static const struct field shutdown_rows[] = {{FIELD(shutdown_params, now, FIELD_BOOL)}};
static const struct field_table shutdown_table = FIELD_TABLE(shutdown_params, shutdown_rows);

struct shutdown_call {
    struct call call;
    struct shutdown_params params;
    LIST_ENTRY(shutdown_call) link;
    bool is_listed;
};

static void shut_down(struct call *call)
{
    struct shutdown_call *self = (struct shutdown_call *)call;
    core_drain(call->core, self->params.now);
    /* A job that waited for the daemon to finish its jobs would wait for ever. */
    if (connection_caller(call->connection)) {
        call_reply(call, json_object());
        return;
    }
    LIST_INSERT_HEAD(&call->rpc->shutdowns, self, link);
    self->is_listed = true;
    call_park(call);
}

void shutdowns_answer(struct rpc *rpc)
{
    struct shutdown_call *self, *next;
    LIST_FOREACH_SAFE(self, &rpc->shutdowns, link, next)
        call_reply(&self->call, json_object());
}

static void release_shutdown(struct call *call)
{
    struct shutdown_call *self = (struct shutdown_call *)call;
    if (self->is_listed)
        LIST_REMOVE(self, link);
}

const struct method method_daemon_shutdown = {
    METHOD("daemon.shutdown", shutdown_call, shut_down),
    .records = {RECORD(shutdown_call, params, shutdown_table)}, .release = release_shutdown};

struct hello_params {
    uint64_t given;
    char *mark;
};

static const struct field hello_rows[] = {{FIELD(hello_params, mark, FIELD_TEXT)}};
static const struct field_table hello_table = FIELD_TABLE(hello_params, hello_rows);

struct hello_call {
    struct call call;
    struct hello_params params;
};

/* A mark is INSTANCE:JOB:ATTEMPT, and may be another instance's. */
static void hello(struct call *call)
{
    const char *mark = ((struct hello_call *)call)->params.mark,
               *instance = call->rpc->setup.instance_id;
    size_t length = strlen(instance);
    if (mark && strncmp(mark, instance, length) == 0 && mark[length] == ':' &&
        !call->connection->is_lending)
        call->connection->caller = strtoll(mark + length + 1, NULL, 10);
    call_reply(call, json_object());
}

const struct method method_client_hello = {METHOD("client.hello", hello_call, hello),
                                           .records = {RECORD(hello_call, params, hello_table)}};
