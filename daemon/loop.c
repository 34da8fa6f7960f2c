/* The event loop: what happens before it sleeps, what wakes it, and how it ends. */
#include "clock.h"
#include "daemon.h"
#include "printable.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/timerfd.h>
#include <unistd.h>

enum {
    ADOPTION_MILLISECONDS = 500,
    LINGER_MILLISECONDS = 2000, /* for clients to fetch the last results */
};

void daemon_log(const char *format, ...)
{
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    AUTO_FREE char *shown = text_printable(line, strlen(line));
    service_log_trouble(shown);
}

void daemon_read_clocks(struct daemon *daemon)
{
    core_set_time(daemon->core, clock_steady(), clock_wall());
}

static _Noreturn void leave(struct daemon *daemon, bool drained)
{
    service_stopping(daemon->core);
    home_leave(&daemon->home);
    daemon_read_clocks(daemon);
    core_halt(daemon->core);
    store_stop(daemon->store);
    workers_close(daemon->workers);
    /* Whoever hears that the daemon has left may start the next one. */
    close(daemon->home.lock);
    rpc_leave(daemon->rpc, drained);
    exit(EXIT_SUCCESS);
}

void loop_abandon(struct daemon *daemon, const struct failure *why)
{
    daemon_log("%s", why->message);
    rpc_fail_all(daemon->rpc, why);
    leave(daemon, false);
}

static void on_signal(uv_signal_t *handle, int signal)
{
    struct failure failure;
    if (signal != SIGHUP)
        leave(handle->data, false);
    if (!configure_reload(handle->data, &failure))
        daemon_log("%s", failure.message);
}

/* libuv's timers count milliseconds, stop in a suspend and know no wall clock. */
static void set_alarm(struct alarm *alarm, int64_t when)
{
    if (when == alarm->when)
        return;
    struct itimerspec setting = {0};
    if (when != TIME_NEVER)
        setting.it_value = when > 0 ? (struct timespec){when / SECOND, when % SECOND * 1000}
                                    : (struct timespec){0, 1};
    timerfd_settime(alarm->file, TFD_TIMER_ABSTIME, &setting, NULL);
    alarm->when = when;
}

static void on_alarm(uv_poll_t *poll, int status, int events)
{
    struct daemon *daemon = poll->data;
    /* Setting it again, as the next turn then does, also clears it. */
    CONTAINER_OF(poll, struct alarm, poll)->when = INT64_MIN;
    daemon_read_clocks(daemon);
    core_run_timers(daemon->core);
}

static void stop_lingering(uv_timer_t *timer)
{
    leave(timer->data, true);
}

static void take_turn(uv_prepare_t *turn)
{
    struct daemon *daemon = turn->data;
    rpc_turn(daemon->rpc);
    store_flush(daemon->store);
    service_turn(&daemon->service, daemon->core);
    for (enum core_clock clock = 0; clock < CLOCK_COUNT; clock++)
        set_alarm(&daemon->alarms[clock], core_next_timer(daemon->core, clock));
    if (!daemon->core->draining || daemon->core->underway)
        return;
    if (rpc_is_quiet(daemon->rpc))
        leave(daemon, true);
    if (!uv_is_active((uv_handle_t *)&daemon->linger_timer))
        uv_timer_start(&daemon->linger_timer, stop_lingering, LINGER_MILLISECONDS, 0);
}

bool loop_set_up(struct daemon *daemon, struct failure *failure)
{
    static const int signals[COUNT_OF(daemon->signals)] = {SIGTERM, SIGINT, SIGHUP};
    static const clockid_t clocks[] = {[STEADY] = CLOCK_BOOTTIME, [WALL] = CLOCK_REALTIME};
    uv_loop_t *loop = daemon->loop = uv_default_loop();
    if (!loop)
        return fail_errno(failure, "cannot make an event loop");
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        uv_signal_init(loop, &daemon->signals[i]);
        daemon->signals[i].data = daemon;
        uv_signal_start(&daemon->signals[i], on_signal, signals[i]);
    }
    for (enum core_clock clock = 0; clock < CLOCK_COUNT; clock++) {
        struct alarm *alarm = &daemon->alarms[clock];
        *alarm = (struct alarm){.poll.data = daemon,
                                .file = timerfd_create(clocks[clock], TFD_CLOEXEC),
                                .when = TIME_NEVER};
        if (alarm->file < 0 || uv_poll_init(loop, &alarm->poll, alarm->file) != 0)
            return fail_errno(failure, "cannot make a timer");
        uv_poll_start(&alarm->poll, UV_READABLE, on_alarm);
    }
    daemon->turn.data = daemon->adoption_timer.data = daemon->linger_timer.data = daemon;
    uv_timer_init(loop, &daemon->adoption_timer);
    uv_timer_init(loop, &daemon->linger_timer);
    uv_prepare_init(loop, &daemon->turn);
    uv_prepare_start(&daemon->turn, take_turn);
    return true;
}

static void serve(uv_timer_t *timer)
{
    struct daemon *daemon = timer->data;
    daemon_read_clocks(daemon);
    core_recovered(daemon->core);
    rpc_listen(daemon->rpc, daemon->home.listener);
    home_watch_start(daemon);
    retention_check_soon(daemon);
    service_ready(&daemon->service, daemon->loop, daemon->core);
}

void loop_worker_settled(struct daemon *daemon)
{
    if (--daemon->unsettled_workers == 0 && uv_is_active((uv_handle_t *)&daemon->adoption_timer))
        uv_timer_start(&daemon->adoption_timer, serve, 0, 0);
}

void loop_run(struct daemon *daemon)
{
    uv_update_time(daemon->loop);
    uv_timer_start(&daemon->adoption_timer, serve,
                   daemon->unsettled_workers ? ADOPTION_MILLISECONDS : 0, 0);
    for (;;)
        uv_run(daemon->loop, UV_RUN_DEFAULT);
}
