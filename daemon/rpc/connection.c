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
           outbox_backlog(&connection->outbox) < MOST_BACKLOG;
}

static void drop_taken(struct connection *connection)
{
    connection->rpc->inbox_bytes -= connection->taken;
    buffer_drop_front(&connection->inbox, connection->taken);
    connection->searched -= connection->taken;
    connection->taken = 0;
    if (connection->inbox.size == 0)
        buffer_free(&connection->inbox);
}

/* Refuses the line that is being read, and passes over the rest of it. */
static void refuse_line(struct connection *connection, const struct failure *failure)
{
    message_append_error(&connection->outbox.bytes, json_null(), failure, -1);
    connection->skipping_line = true;
    connection->taken = connection->searched;
    connection_want_turn(connection);
}

/* False when there is no whole line. */
static bool take_line(struct connection *connection)
{
    struct buffer *inbox = &connection->inbox;
    if (connection->taken == inbox->size)
        return false;
    const char *line = inbox->data + connection->taken;
    const char *newline =
        memchr(inbox->data + connection->searched, '\n', inbox->size - connection->searched);
    connection->searched = newline ? (size_t)(newline - inbox->data) : inbox->size;
    size_t size = connection->searched - connection->taken;
    if (size > LIMIT_MESSAGE_BYTES && !connection->skipping_line) {
        struct failure failure;
        fail(&failure, FAILURE_LIMIT, "a message may be %d MiB at most", LIMIT_MESSAGE_BYTES >> 20);
        refuse_line(connection, &failure);
    }
    if (!newline && !connection->input_ended && !connection->skipping_line)
        return false;
    connection->taken = connection->searched += newline != NULL;
    if (connection->skipping_line)
        connection->skipping_line = !newline;
    else if (strspn(line, " \t\r") < size)
        call_start(connection, line, size);
    return true;
}

static void shed_longest_line(struct rpc *rpc)
{
    struct connection *longest = TAILQ_FIRST(&rpc->connections), *connection;
    TAILQ_FOREACH(connection, &rpc->connections, link)
        if (connection->searched - connection->taken > longest->searched - longest->taken)
            longest = connection;
    if (longest->searched - longest->taken <= READ_BYTES)
        return;
    struct failure failure;
    fail(&failure, FAILURE_LIMIT, "the unfinished messages of all clients may take %d MiB at most",
         MOST_INBOX_BYTES >> 20);
    refuse_line(longest, &failure);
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
        connection->input_ended = true;
    if (count <= 0)
        return;
    buffer_append(&connection->inbox, piece, (size_t)count);
    connection->rpc->inbox_bytes += (size_t)count;
    if (connection->rpc->inbox_bytes > MOST_INBOX_BYTES)
        shed_longest_line(connection->rpc);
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
    if ((!(events & UV_READABLE) || connection->input_ended) && has_hung_up(connection->socket))
        lose_peer(connection);
    connection_want_turn(connection);
}

void connection_open(struct rpc *rpc, int socket)
{
    struct connection *connection = xcalloc(1, sizeof *connection);
    connection->rpc = rpc;
    connection->socket = socket;
    if (uv_poll_init(rpc->setup.loop, &connection->poll, socket) != 0) {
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
    id_set_free(&connection->wanted);
    outbox_clear(&connection->outbox);
    uv_close((uv_handle_t *)&connection->poll, free_connection);
}

static void update_poll(struct connection *connection)
{
    int events = !connection->input_ended && keeps_up(connection) ? UV_READABLE : 0;
    events |= outbox_backlog(&connection->outbox) ? UV_WRITABLE : 0;
    /* No such data ever comes, but a hang-up is told to whoever polls for anything. */
    if (!events && !connection->peer_gone)
        events = UV_PRIORITIZED;
    if (events != connection->polled_events)
        uv_poll_start(&connection->poll, events, on_poll);
    connection->polled_events = events;
}

/* True where it stopped for want of work. */
static bool work(struct connection *connection)
{
    while (keeps_up(connection)) {
        if (!TAILQ_EMPTY(&connection->ready))
            call_resume(TAILQ_FIRST(&connection->ready));
        else if (!take_line(connection))
            return true;
    }
    return false;
}

static void take_turn(struct connection *connection)
{
    for (bool is_done = false; !is_done;) {
        is_done = work(connection);
        if (connection->peer_gone || !outbox_send(&connection->outbox, connection->socket))
            lose_peer(connection);
        is_done |= !keeps_up(connection);
    }
    drop_taken(connection);
    TAILQ_REMOVE(&connection->rpc->turns, connection, turn_link);
    connection->wants_turn = false;
    if (connection->input_ended && !connection->inbox.size && !connection->busy_calls &&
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
    if (wanted->count && wanted->ranges[wanted->count - 1].first <= job &&
        job <= wanted->ranges[wanted->count - 1].last)
        return;
    /* Joins repeats before the set grows. */
    if (wanted->count == wanted->capacity)
        id_set_normalize(wanted);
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
    return job && job->phase == PHASE_RUNNING ? job : NULL;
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
