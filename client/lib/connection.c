/* Finding the daemon, and finding it again. */
#include "internal.h"

#include "clock.h"
#include "instance.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <unistd.h>

#define PATIENCE (60 * SECOND)
/* A job cannot start its daemon, but rides through a restart of it. */
#define PATIENCE_IN_JOB (5 * SECOND)
/* A connection that lasts no longer is no sign of a healthy daemon. */
#define SETTLING_TIME (2 * SECOND)

/* 0 stops the timer. Either way it is no longer readable. */
static void retry_at(struct tpool *tpool, int64_t when)
{
    struct itimerspec timer = {.it_value = {when / SECOND, when % SECOND * 1000}};
    if (when || tpool->retry_at)
        timerfd_settime(tpool->timer, TFD_TIMER_ABSTIME, &timer, NULL);
    tpool->retry_at = when;
}

static void retry_later(struct tpool *tpool)
{
    int64_t now = clock_steady();
    retry_at(tpool, now + MIN(MILLISECOND + (now - tpool->missing_since) / 4, 250 * MILLISECOND));
}

/* Returns 0 or an errno. A short path is spared the way through /proc. */
static int reach(const struct tpool *tpool, int fd)
{
    struct sockaddr_un address = {AF_UNIX};
    int folder = -1, cause = 0;
    if ((size_t)snprintf(address.sun_path, sizeof address.sun_path, "%s/%s", tpool->folder,
                         tpool->socket_name) >= sizeof address.sun_path) {
        folder = open(*tpool->folder ? tpool->folder : "/", O_PATH | O_DIRECTORY | O_CLOEXEC);
        if (folder < 0)
            return errno;
        cause = instance_socket_address(folder, tpool->socket_name, &address) ? 0 : ENAMETOOLONG;
    }
    if (!cause && connect(fd, (struct sockaddr *)&address, sizeof address) != 0)
        cause = errno;
    if (folder >= 0)
        close(folder);
    return cause;
}

/* Returns 0 or an errno. */
static int dial(struct tpool *tpool)
{
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0)
        return errno;
    int cause = reach(tpool, fd);
    if (!cause && epoll_ctl(tpool->epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){EPOLLIN}) != 0)
        cause = errno;
    if (cause)
        close(fd);
    else
        tpool->socket = fd;
    return cause;
}

static void hang_up(struct tpool *tpool)
{
    if (tpool->socket >= 0) {
        /* Closing is not enough while a forked child holds a copy. */
        epoll_ctl(tpool->epoll, EPOLL_CTL_DEL, tpool->socket, NULL);
        close(tpool->socket);
    }
    tpool->socket = -1;
    tpool->awaits_room = false;
    wire_reset(tpool);
}

/* Jobs carry their environment, so it must be known who listens. */
static bool greet(struct tpool *tpool, struct failure *failure)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    if (getsockopt(tpool->socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0)
        return fail_errno(failure, "cannot tell who listens in %s", tpool->folder);
    if (peer.uid != geteuid() && peer.uid != 0)
        return fail(failure, FAILURE_SYSTEM, "%s/%s belongs to another user (uid %u)",
                    tpool->folder, tpool->socket_name, peer.uid);
    tpool->was_connected = true;
    tpool->connected_at = clock_steady();
    retry_at(tpool, 0);
    *failure = out_of_memory_failure;
    return resume_restore(tpool);
}

static bool give_up(const struct tpool *tpool, int cause, struct failure *failure)
{
    if (tpool->was_connected)
        return fail(failure, FAILURE_NO_DAEMON,
                    "lost the daemon at %s/%s, and none has come back in 60 s", tpool->folder,
                    tpool->socket_name);
    return fail(failure, FAILURE_NO_DAEMON, "no daemon listens at %s/%s (%s); %s", tpool->folder,
                tpool->socket_name, strerror(cause),
                tpool->job_mark    ? "a job starts none while TPOOL_JOB_MARK is set"
                : tpool->is_system ? "ask root to start 'tpoold --system'"
                                   : "start tpoold");
}

/* True as long as there is hope. */
static bool try_to_connect(struct tpool *tpool, struct failure *failure)
{
    int64_t waited = clock_steady() - tpool->missing_since;
    if (waited > PATIENCE)
        return give_up(tpool, ETIMEDOUT, failure);
    int cause = dial(tpool);
    /* A daemon that left in order took its socket along, and was meant to be gone. */
    bool start = cause == ECONNREFUSED
                     ? tpool->may_restart
                     : cause == ENOENT && tpool->may_start && !tpool->was_connected;
    if (start && !autostart_daemon(tpool->folder, failure))
        return false;
    if (start)
        cause = dial(tpool);
    if (!cause)
        return greet(tpool, failure);
    if (cause == EACCES && tpool->is_system)
        return fail(failure, FAILURE_DENIED,
                    "cannot connect to %s/%s, which is open to the members of its group alone; "
                    "join it and log in again",
                    tpool->folder, tpool->socket_name);
    errno = cause;
    if (cause != ECONNREFUSED && cause != ENOENT && cause != EAGAIN)
        return fail_errno(failure, "cannot connect to %s/%s", tpool->folder, tpool->socket_name);
    if (!start && !tpool->was_connected && cause != EAGAIN &&
        !(tpool->job_mark && waited < PATIENCE_IN_JOB))
        return give_up(tpool, cause, failure);
    retry_later(tpool);
    return true;
}

void connection_tend(struct tpool *tpool)
{
    if (tpool->socket >= 0 || !resume_needs_connection(tpool) || clock_steady() < tpool->retry_at)
        return;
    if (!tpool->missing_since)
        tpool->missing_since = clock_steady();
    struct failure failure = tpool->unusable;
    if (failure.kind || !try_to_connect(tpool, &failure))
        connection_abort(tpool, &failure);
}

void connection_lost(struct tpool *tpool)
{
    hang_up(tpool);
    resume_requeue(tpool);
    if (!resume_needs_connection(tpool)) {
        tpool->was_connected = false;
        tpool->missing_since = 0;
        return;
    }
    if (!tpool->missing_since || clock_steady() - tpool->connected_at > SETTLING_TIME)
        tpool->missing_since = clock_steady();
    retry_later(tpool);
}

void connection_abort(struct tpool *tpool, const struct failure *failure)
{
    hang_up(tpool);
    future_fail_all(tpool, failure);
    resume_forget(tpool);
    handle_set_error(tpool, failure);
    retry_at(tpool, 0);
    tpool->was_connected = false;
    tpool->missing_since = 0;
}

void connection_await_room(struct tpool *tpool, bool awaits)
{
    struct epoll_event wanted = {.events = awaits ? EPOLLIN | EPOLLOUT : EPOLLIN};
    if (awaits != tpool->awaits_room)
        epoll_ctl(tpool->epoll, EPOLL_CTL_MOD, tpool->socket, &wanted);
    tpool->awaits_room = awaits;
}
