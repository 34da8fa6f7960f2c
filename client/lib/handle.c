#include "internal.h"

#include "instance.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/random.h>
#include <sys/timerfd.h>
#include <unistd.h>

const char *tpool_version(void)
{
    return TPOOL_VERSION;
}

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static void use_socket(struct tpool *tpool, const char *path)
{
    const char *name = basename(path);
    snprintf(tpool->socket_name, sizeof tpool->socket_name, "%s", name);
    if (name == path)
        strcpy(tpool->folder, ".");
    else
        snprintf(tpool->folder, sizeof tpool->folder, "%.*s", (int)(name - path - 1), path);
}

static bool find_instance(struct tpool *tpool, const char *directory, unsigned flags)
{
    const char *socket_path = flags & TPOOL_SYSTEM ? instance_system_socket()
                              : directory          ? NULL
                                                   : variable("TPOOL_SOCKET");
    const char *own = variable("TPOOL_DIR"), *autostart = variable("TPOOL_AUTOSTART");
    const char *mark = variable("TPOOL_JOB_MARK");
    tpool->is_system = flags & TPOOL_SYSTEM;
    strcpy(tpool->socket_name, INSTANCE_SOCKET);
    if (socket_path)
        use_socket(tpool, socket_path);
    else if (directory)
        snprintf(tpool->folder, sizeof tpool->folder, "%s", directory);
    else
        instance_directory(tpool->folder, &tpool->unusable);
    /* A daemon passes over the mark of another. */
    bool in_job = mark && (socket_path || (own && strcmp(own, tpool->folder) == 0));
    tpool->may_restart = !(flags & TPOOL_NO_START) && !socket_path && !in_job &&
                         !(autostart && strcmp(autostart, "0") == 0);
    tpool->may_start = tpool->may_restart && !(flags & TPOOL_RESTART_ONLY);
    tpool->job_mark = in_job ? strdup(mark) : NULL;
    return !in_job || tpool->job_mark;
}

static bool make_token(struct tpool *tpool)
{
    uint64_t random[2];
    if (getrandom(random, sizeof random, 0) != sizeof random)
        return false;
    snprintf(tpool->token, sizeof tpool->token, "%016" PRIx64 "%016" PRIx64, random[0], random[1]);
    return true;
}

struct tpool *tpool_open(const char *directory, unsigned flags)
{
    struct tpool *tpool = calloc(1, sizeof *tpool);
    if (!tpool)
        return NULL;
    TAILQ_INIT(&tpool->unsent);
    TAILQ_INIT(&tpool->sent);
    TAILQ_INIT(&tpool->finished);
    tpool->socket = -1;
    tpool->epoll = epoll_create1(EPOLL_CLOEXEC);
    tpool->timer = timerfd_create(CLOCK_BOOTTIME, TFD_CLOEXEC | TFD_NONBLOCK);
    tpool->events = json_array();
    tpool->staged = json_array();
    tpool->vanished = json_array();
    tpool->ties = json_object();
    struct epoll_event readable = {.events = EPOLLIN};
    if (tpool->epoll >= 0 && tpool->timer >= 0 && tpool->events && tpool->staged &&
        tpool->vanished && tpool->ties && make_token(tpool) &&
        epoll_ctl(tpool->epoll, EPOLL_CTL_ADD, tpool->timer, &readable) == 0 &&
        find_instance(tpool, directory, flags))
        return tpool;
    int cause = errno;
    tpool_close(tpool);
    errno = cause;
    return NULL;
}

void tpool_close(struct tpool *tpool)
{
    if (!tpool)
        return;
    connection_abort(tpool, &(struct failure){FAILURE_NO_DAEMON, "the handle was closed"});
    for (struct tpool_future *future; (future = TAILQ_FIRST(&tpool->finished));) {
        future_move(future, NULL);
        future->tpool = NULL;
    }
    if (tpool->epoll >= 0)
        close(tpool->epoll);
    if (tpool->timer >= 0)
        close(tpool->timer);
    json_decref(tpool->events);
    json_decref(tpool->staged);
    json_decref(tpool->vanished);
    json_decref(tpool->ties);
    free(tpool->job_mark);
    free(tpool);
}

const struct tpool_error *tpool_error(const struct tpool *tpool)
{
    return &tpool->error;
}

void handle_set_error(struct tpool *tpool, const struct failure *failure)
{
    tpool->error = (struct tpool_error){(enum tpool_code)failure->kind, -1};
    memcpy(tpool->error.message, failure->message, sizeof tpool->error.message);
}

void handle_out_of_memory(struct tpool *tpool)
{
    handle_set_error(tpool, &out_of_memory_failure);
}

int tpool_fd(const struct tpool *tpool)
{
    return tpool->epoll;
}

void tpool_process(struct tpool *tpool)
{
    wire_receive(tpool);
    connection_tend(tpool);
    wire_send(tpool);
}

json_t *tpool_next_event(struct tpool *tpool)
{
    json_t *event = json_incref(json_array_get(tpool->events, tpool->events_taken));
    if (event && ++tpool->events_taken == json_array_size(tpool->events)) {
        json_array_clear(tpool->events);
        tpool->events_taken = 0;
    }
    return event;
}
