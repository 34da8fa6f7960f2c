#include "session.h"

#include "clock.h"
#include "report.h"
#include "sink.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <unistd.h>

static struct tpool *handle;
static volatile sig_atomic_t caught[NSIG];
static int wake_fd = -1;
static bool is_system;

void session_use_system(void)
{
    is_system = true;
}

void session_open(unsigned flags)
{
    tpool_close(handle);
    handle = tpool_open(NULL, flags | (is_system ? TPOOL_SYSTEM : 0));
    if (!handle)
        die("cannot prepare a connection: %s", strerror(errno));
}

struct tpool *session(void)
{
    if (!handle)
        session_open(0);
    return handle;
}

void session_close(void)
{
    tpool_close(handle);
    handle = NULL;
}

void session_die(const struct tpool_error *error)
{
    bool not_now = error->code == TPOOL_ERROR_FULL || error->code == TPOOL_ERROR_TIMEOUT;
    die_with(not_now ? EXIT_NOT_NOW : EXIT_OWN_FAILURE, "%s", error->message);
}

struct tpool_future *session_start(const char *method, json_t *params)
{
    struct tpool_future *future = tpool_call(session(), method, params);
    if (!future)
        out_of_memory();
    return future;
}

json_t *session_finish(struct tpool_future *future)
{
    json_t *result = json_incref(tpool_future_result(future));
    if (!result)
        session_die(tpool_future_error(future));
    tpool_future_free(future);
    return result;
}

json_t *session_call(const char *method, json_t *params)
{
    return session_finish(session_start(method, params));
}

bool session_sleep(int fd, int64_t until)
{
    int earlier_error = sink_error();
    sink_flush();
    int64_t left = sink_error() == earlier_error ? MAX(until - clock_steady(), 0) : 0;
    struct timespec timeout = {left / SECOND, left % SECOND * 1000};
    struct pollfd watched[] = {{tpool_fd(session()), POLLIN}, {fd, POLLIN}, {wake_fd, POLLIN}};
    ppoll(watched, COUNT_OF(watched), until == NEVER && left ? NULL : &timeout, NULL);
    if (watched[0].revents)
        tpool_process(handle);
    if (watched[2].revents)
        eventfd_read(wake_fd, &(eventfd_t){0});
    return watched[1].revents != 0;
}

static void on_signal(int number)
{
    int saved = errno;
    caught[number] = 1;
    eventfd_write(wake_fd, 1);
    errno = saved;
}

void session_catch(int signal_number)
{
    struct sigaction action;
    /* A shell ignores Ctrl-C for what it runs in the background, and nohup a hang-up. */
    if (sigaction(signal_number, NULL, &action) != 0 || action.sa_handler == SIG_IGN)
        return;
    if (wake_fd < 0 && (wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) < 0)
        die("cannot prepare for signals: %s", strerror(errno));
    action = (struct sigaction){.sa_handler = on_signal,
                                .sa_flags = signal_number == SIGINT ? SA_RESETHAND : 0};
    sigaction(signal_number, &action, NULL);
}

bool session_caught(int signal_number)
{
    return caught[signal_number];
}

bool session_interrupted(void)
{
    return caught[SIGINT];
}
