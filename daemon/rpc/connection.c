/* A client's socket. It is polled, not a libuv stream, since it passes descriptors and must tell a
 * client that has only shut its sending side from one that has gone.
 *
 * All that a client can grow is bounded: no further line is taken while its answers pile up. */
#include "batch.h"
#include "call.h"
#include "completions.h"
#include "message.h"
#include "tpool_limits.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    READ_BYTES = 64 << 10,
    MOST_BUSY_CALLS = 256,
    MOST_BUSY_BYTES = 16 << 20,
    MOST_BACKLOG = 1 << 20,
    TURN_NANOSECONDS = 2000000,
    MOST_INBOX_BYTES = 256 << 20, /* of all connections together */
};

void connection_want_turn(struct connection *connection)
{
    if (!connection->wants_turn)
        TAILQ_INSERT_TAIL(&connection->rpc->turns, connection, turn_link);
    connection->wants_turn = true;
}

static bool keeps_up(const struct connection *connection)
{
    return connection->busy_calls < MOST_BUSY_CALLS && connection->busy_bytes < MOST_BUSY_BYTES &&
           outbox_backlog(&connection->outbox) < MOST_BACKLOG && !connection->must_yield;
}

static void drop_taken(struct connection *connection)
{
    size_t dropped = inbox_drop_taken(&connection->inbox);
    connection->rpc->inbox_bytes -= dropped;
    connection->peer.usage->inbox_bytes -= dropped;
}

static void refuse_line(struct connection *connection, const char *what, int most)
{
    struct failure failure;
    fail(&failure, FAILURE_LIMIT, "%s %d MiB at most", what, most >> 20);
    message_append_error(&connection->outbox.bytes, json_null(), &failure, -1);
    connection_want_turn(connection);
}

/* False when there is no whole line. */
static bool take_line(struct connection *connection)
{
    const char *line;
    size_t size;
    enum inbox_status status = inbox_take(&connection->inbox, LIMIT_MESSAGE_BYTES, &line, &size);
    if (status == INBOX_LINE)
        call_start(connection, line, size);
    else if (status == INBOX_TOO_LONG)
        refuse_line(connection, "a message may be", LIMIT_MESSAGE_BYTES);
    return status != INBOX_NO_LINE;
}

/* Of one user, or for NULL of all. */
static void shed_longest_line(struct connection *longest, const struct usage *usage)
{
    struct connection *connection;
    TAILQ_FOREACH(connection, &longest->rpc->connections, link)
        if ((!usage || connection->peer.usage == usage) &&
            inbox_unfinished(&connection->inbox) > inbox_unfinished(&longest->inbox))
            longest = connection;
    if (inbox_unfinished(&longest->inbox) <= READ_BYTES)
        return;
    if (usage)
        refuse_line(longest, "the unfinished messages of one user may take", SHARE_INBOX_BYTES);
    else
        refuse_line(longest, "the unfinished messages of all clients may take", MOST_INBOX_BYTES);
    inbox_skip_line(&longest->inbox);
    drop_taken(longest);
}

static void lose_peer(struct connection *connection)
{
    connection->peer_gone = true;
    outbox_clear(&connection->outbox);
    while (!TAILQ_EMPTY(&connection->parked))
        call_free(TAILQ_FIRST(&connection->parked));
    while (!TAILQ_EMPTY(&connection->ready))
        call_free(TAILQ_FIRST(&connection->ready));
}

static void receive(struct connection *connection)
{
    static char piece[READ_BYTES];
    ssize_t count = recv(connection->socket, piece, sizeof piece, MSG_DONTWAIT);
    if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR))
        connection->inbox.has_ended = true;
    if (count <= 0)
        return;
    buffer_append(&connection->inbox.bytes, piece, (size_t)count);
    connection->rpc->inbox_bytes += (size_t)count;
    struct usage *usage = connection->peer.usage;
    usage->inbox_bytes += (size_t)count;
    if (!connection->peer.is_admin && usage->inbox_bytes > SHARE_INBOX_BYTES)
        shed_longest_line(connection, usage);
    else if (connection->rpc->inbox_bytes > MOST_INBOX_BYTES)
        shed_longest_line(connection, NULL);
}

static bool has_hung_up(int socket)
{
    struct pollfd polled = {.fd = socket};
    return poll(&polled, 1, 0) > 0;
}

static void on_poll(uv_poll_t *poll, int status, int events)
{
    struct connection *connection = poll->data;
    if (status < 0) {
        events = connection->polled_events;
        connection->polled_events = 0;
    }
    if (events & UV_READABLE)
        receive(connection);
    if ((!(events & UV_READABLE) || connection->inbox.has_ended) && has_hung_up(connection->socket))
        lose_peer(connection);
    connection_want_turn(connection);
}

void connection_open(struct rpc *rpc, int socket, struct peer *peer)
{
    struct connection *connection = xcalloc(1, sizeof *connection);
    connection->rpc = rpc;
    connection->socket = socket;
    connection->peer = *peer;
    if (uv_poll_init(rpc->setup.loop, &connection->poll, socket) != 0) {
        peer_leave(peer);
        close(socket);
        free(connection);
        return;
    }
    connection->poll.data = connection;
    TAILQ_INIT(&connection->parked);
    TAILQ_INIT(&connection->ready);
    TAILQ_INIT(&connection->submissions);
    TAILQ_INSERT_TAIL(&rpc->connections, connection, link);
    rpc->connection_count++;
    receive(connection);
    connection_want_turn(connection);
}

static void free_connection(uv_handle_t *poll)
{
    struct connection *connection = poll->data;
    close(connection->socket);
    free(connection);
}

static void close_connection(struct connection *connection)
{
    struct rpc *rpc = connection->rpc;
    TAILQ_REMOVE(&rpc->connections, connection, link);
    rpc->connection_count--;
    if (connection->is_lending && connection_caller(connection))
        core_job_count_waits(connection_caller(connection), -1);
    pools_untie(connection);
    completions_free(connection->completions);
    batch_free(connection->staged);
    peer_leave(&connection->peer);
    id_set_free(&connection->wanted);
    outbox_clear(&connection->outbox);
    uv_close((uv_handle_t *)&connection->poll, free_connection);
}

static void update_poll(struct connection *connection)
{
    int events = !connection->inbox.has_ended && keeps_up(connection) ? UV_READABLE : 0;
    events |= outbox_backlog(&connection->outbox) ? UV_WRITABLE : 0;
    /* No such data ever comes, but a hang-up is told to whoever polls for anything. */
    if (!events && !connection->peer_gone)
        events = UV_PRIORITIZED;
    if (events != connection->polled_events)
        uv_poll_start(&connection->poll, events, on_poll);
    connection->polled_events = events;
}

static void end_yields(uv_idle_t *idle)
{
    struct connection *connection;
    TAILQ_FOREACH(connection, &CONTAINER_OF(idle, struct rpc, after_yield)->connections, link) {
        if (connection->must_yield)
            connection_want_turn(connection);
        connection->must_yield = false;
    }
    uv_idle_stop(idle);
}

/* True where it stopped for want of work. */
static bool work(struct connection *connection, uint64_t until)
{
    while (keeps_up(connection)) {
        if (!TAILQ_EMPTY(&connection->ready))
            call_resume(TAILQ_FIRST(&connection->ready));
        else if (!take_line(connection))
            return true;
        connection->must_yield = uv_hrtime() > until;
    }
    if (connection->must_yield)
        uv_idle_start(&connection->rpc->after_yield, end_yields);
    return false;
}

static void take_turn(struct connection *connection)
{
    uint64_t until = uv_hrtime() + TURN_NANOSECONDS;
    for (bool is_done = false; !is_done;) {
        is_done = work(connection, until);
        if (connection->peer_gone || !outbox_send(&connection->outbox, connection->socket))
            lose_peer(connection);
        is_done |= !keeps_up(connection);
    }
    drop_taken(connection);
    TAILQ_REMOVE(&connection->rpc->turns, connection, turn_link);
    connection->wants_turn = false;
    if (connection->inbox.has_ended && !connection->inbox.bytes.size && !connection->busy_calls &&
        !connection->waiting_calls && !outbox_backlog(&connection->outbox))
        close_connection(connection);
    else
        update_poll(connection);
}

void connections_turn(struct rpc *rpc)
{
    while (!TAILQ_EMPTY(&rpc->turns))
        take_turn(TAILQ_FIRST(&rpc->turns));
}

void connection_want_job(struct connection *connection, int64_t job)
{
    struct id_set *wanted = &connection->wanted;
    if (job >= connection->rpc->core->next_id ||
        (wanted->count && wanted->ranges[wanted->count - 1].first <= job &&
         job <= wanted->ranges[wanted->count - 1].last))
        return;
    /* Joins repeats each time that the set has doubled. */
    if (wanted->count > 2 * connection->wanted_when_joined) {
        id_set_normalize(wanted);
        connection->wanted_when_joined = wanted->count;
    }
    id_set_add(wanted, job);
    connection->wanted_is_sorted = false;
}

bool rpc_is_wanted(struct rpc *rpc, int64_t job)
{
    struct connection *connection;
    TAILQ_FOREACH(connection, &rpc->connections, link) {
        if (!connection->wanted_is_sorted)
            id_set_normalize(&connection->wanted);
        connection->wanted_is_sorted = true;
        if (id_set_has(&connection->wanted, job))
            return true;
    }
    return false;
}

struct job *connection_caller(const struct connection *connection)
{
    struct job *job =
        connection->caller ? core_job(connection->rpc->core, connection->caller) : NULL;
    bool is_own = job && job_owner(connection->rpc->core, job) == connection->peer.uid;
    return is_own && job->phase == PHASE_RUNNING ? job : NULL;
}

bool connection_awaits(struct connection *connection, const struct job *job,
                       struct failure *failure)
{
    struct job *caller = connection_caller(connection);
    if (!caller)
        return true;
    if (!connection->is_lending)
        core_job_count_waits(caller, 1);
    connection->is_lending = true;
    return core_job_await(connection->rpc->core, caller, job, failure);
}
