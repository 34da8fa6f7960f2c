/* The server as a whole, and who may connect. */
#include "clock.h"
#include "events.h"
#include "message.h"
#include "submission.h"
#include "tpool_limits.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

struct rpc *rpc_new(const struct rpc_setup *setup)
{
    struct rpc *rpc = xmalloc(sizeof *rpc);
    *rpc = (struct rpc){
        .setup = *setup, .core = setup->core, .started = clock_wall(), .spare_file = -1};
    TAILQ_INIT(&rpc->connections);
    TAILQ_INIT(&rpc->turns);
    TAILQ_INIT(&rpc->stalled);
    uv_idle_init(setup->loop, &rpc->after_yield);
    message_set_allocator();
    return rpc;
}

static void turn_away(int socket, const struct failure *failure)
{
    CLEANUP(outbox_clear) struct outbox outbox = {0};
    message_append_error(&outbox.bytes, json_null(), failure, -1);
    outbox_send(&outbox, socket);
    close(socket);
}

void rpc_refuse_waiting(int listener, const struct failure *failure)
{
    for (int socket; (socket = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK)) >= 0;)
        turn_away(socket, failure);
}

static bool has_room(const struct rpc *rpc, struct failure *failure)
{
    if (rpc->spare_file < 0)
        return fail(failure, FAILURE_LIMIT,
                    "the daemon is out of file descriptors; raise its 'ulimit -n'");
    return rpc->connection_count < LIMIT_CONNECTIONS ||
           fail(failure, FAILURE_LIMIT, "the daemon has its limit of %d connections",
                LIMIT_CONNECTIONS);
}

/* A descriptor is kept spare so that, when they run out, a client can still be told so. */
static void on_connection(uv_poll_t *poll, int status, int events)
{
    struct rpc *rpc = poll->data;
    if (rpc->spare_file < 0)
        rpc->spare_file = fcntl(rpc->listener, F_DUPFD_CLOEXEC, 0);
    int socket = accept4(rpc->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (socket < 0 && (errno == EMFILE || errno == ENFILE) && rpc->spare_file >= 0) {
        close(rpc->spare_file);
        rpc->spare_file = -1;
        socket = accept4(rpc->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    }
    struct failure failure;
    struct peer peer;
    if (socket >= 0 && has_room(rpc, &failure) && peer_admit(rpc, socket, &peer, &failure))
        connection_open(rpc, socket, &peer);
    else if (socket >= 0)
        turn_away(socket, &failure);
    if (rpc->spare_file < 0)
        rpc->spare_file = fcntl(rpc->listener, F_DUPFD_CLOEXEC, 0);
}

void rpc_listen(struct rpc *rpc, int listener)
{
    rpc->listener = listener;
    uv_poll_init(rpc->setup.loop, &rpc->listener_poll, listener);
    rpc->listener_poll.data = rpc;
    uv_poll_start(&rpc->listener_poll, UV_READABLE, on_connection);
}

void rpc_replace_listener(struct rpc *rpc, int fresh)
{
    uv_poll_stop(&rpc->listener_poll);
    dup3(fresh, rpc->listener, O_CLOEXEC);
    uv_poll_start(&rpc->listener_poll, UV_READABLE, on_connection);
}

void rpc_fail_all(struct rpc *rpc, const struct failure *failure)
{
    struct connection *connection;
    TAILQ_FOREACH(connection, &rpc->connections, link)
        message_append_error(&connection->outbox.bytes, json_null(), failure, -1);
}

void rpc_turn(struct rpc *rpc)
{
    /* Those that have waited for room go before new ones. */
    submissions_turn(rpc);
    while (!TAILQ_EMPTY(&rpc->turns)) {
        connections_turn(rpc);
        submissions_turn(rpc);
    }
}

bool rpc_is_quiet(const struct rpc *rpc)
{
    const struct connection *connection;
    TAILQ_FOREACH(connection, &rpc->connections, link) {
        bool may_ask_more = connection->wanted.count && TAILQ_EMPTY(&connection->parked);
        if (connection->busy_calls || outbox_backlog(&connection->outbox) || may_ask_more ||
            connection->must_yield)
            return false;
    }
    return true;
}

void rpc_leave(struct rpc *rpc, bool drained)
{
    if (drained)
        shutdowns_answer(rpc);
    struct connection *connection;
    TAILQ_FOREACH(connection, &rpc->connections, link)
        outbox_send(&connection->outbox, connection->socket);
}

void rpc_pool_changed(struct rpc *rpc, const struct pool *pool, bool removed)
{
    if (!removed)
        events_publish_pool(rpc, pool);
    pool_waiters_wake(rpc, pool, removed);
}
