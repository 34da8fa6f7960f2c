#include "service.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    STATUS_PAUSE_MS = 1000,
};

#ifdef HAVE_SYSTEMD
#include <systemd/sd-daemon.h>

static void notify(const char *state)
{
    sd_notify(false, state);
}

bool service_take_listener(int *listener, struct failure *failure)
{
    int count = sd_listen_fds(true);
    *listener = count == 0 ? -1 : SD_LISTEN_FDS_START;
    if (count == 0)
        return true;
    if (count != 1 || sd_is_socket_unix(*listener, SOCK_STREAM, true, NULL, 0) <= 0)
        return fail(failure, FAILURE_INVALID,
                    "the socket unit must have one ListenStream, a path, and Accept=no");
    return fcntl(*listener, F_SETFL, O_NONBLOCK) == 0 || fail_errno(failure, "the passed socket");
}
#else
static void notify(const char *state)
{
}

bool service_take_listener(int *listener, struct failure *failure)
{
    *listener = -1;
    return true;
}
#endif

/* The variable alone may have been inherited from whatever started a terminal. */
static bool logs_to_journal(void)
{
    const char *stream = getenv("JOURNAL_STREAM");
    struct stat status;
    if (!stream || fstat(STDERR_FILENO, &status) != 0)
        return false;
    AUTO_FREE char *own = xasprintf("%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
    return strcmp(own, stream) == 0;
}

/* The journal names the program itself, and takes <N> for a syslog level. */
void service_log_trouble(const char *line)
{
    fprintf(stderr, "%s%s\n", logs_to_journal() ? "<4>" : "tpoold: ", line);
}

void service_log_event(const char *format, ...)
{
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    if (logs_to_journal())
        fprintf(stderr, "<6>%s\n", line);
}

static struct service_counts count_jobs(const struct core *core)
{
    struct service_counts counts = {.draining = core->draining};
    for (const struct pool *pool = core->pools; pool; pool = pool->hh.next) {
        counts.running += pool->active;
        counts.queued += pool->queued;
        counts.waiting += pool->waiting_count;
    }
    return counts;
}

static char *describe(struct service_counts counts)
{
    return xasprintf("%" PRId64 " running, %" PRId64 " queued, %" PRId64 " waiting%s",
                     counts.running, counts.queued, counts.waiting,
                     counts.draining ? "; shutting down" : "");
}

static void tell(const char *change, struct service_counts counts)
{
    AUTO_FREE char *text = describe(counts);
    AUTO_FREE char *state = xasprintf("%sSTATUS=%s", change, text);
    notify(state);
}

void service_ready(struct service *service, uv_loop_t *loop, const struct core *core)
{
    service->is_watched = getenv("NOTIFY_SOCKET") != NULL;
    service->told = count_jobs(core);
    uv_timer_init(loop, &service->pause);
    AUTO_FREE char *text = describe(service->told);
    service_log_event("version " TPOOL_VERSION " is ready: %s", text);
    tell("READY=1\n", service->told);
}

/* The turn that follows tells what has changed meanwhile. */
static void end_pause(uv_timer_t *timer)
{
}

void service_turn(struct service *service, const struct core *core)
{
    if (!service->is_watched || uv_is_active((uv_handle_t *)&service->pause))
        return;
    struct service_counts now = count_jobs(core), told = service->told;
    if (now.running == told.running && now.queued == told.queued && now.waiting == told.waiting &&
        now.draining == told.draining)
        return;
    service->told = now;
    tell("", now);
    uv_timer_start(&service->pause, end_pause, STATUS_PAUSE_MS, 0);
}

void service_stopping(const struct core *core)
{
    struct service_counts counts = count_jobs(core);
    AUTO_FREE char *text = describe(counts);
    service_log_event("leaving, with queues kept and running jobs going on: %s", text);
    tell("STOPPING=1\n", counts);
}
