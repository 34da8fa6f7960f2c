#include "worker.h"

#include "quantity.h"
#include "remote.h"
#include "spawn.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/timerfd.h>
#include <unistd.h>

enum {
    WATCH_SIGNALS,
    WATCH_TIMER,
    WATCH_UPLINK,
    WATCH_CHANNEL,
    WATCH_OWN,
};

bool worker_prepare(struct worker *worker, int64_t open_files, struct failure *failure)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    worker->signals = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
    /* Blocked, not ignored, so that a child has only its mask to reset. */
    sigaddset(&signals, SIGHUP);
    sigaddset(&signals, SIGPIPE);
    sigaddset(&signals, SIGXFSZ);
    sigprocmask(SIG_SETMASK, &signals, NULL);
    worker->timer = timerfd_create(CLOCK_BOOTTIME, TFD_CLOEXEC | TFD_NONBLOCK);
    worker->timer_due = NEVER;

    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && open_files > 0) {
        limit.rlim_cur = (rlim_t)open_files;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
    return (worker->signals >= 0 && worker->timer >= 0 && prctl(PR_SET_CHILD_SUBREAPER, 1) == 0) ||
           fail_errno(failure, "cannot prepare to run jobs");
}

static void take_signals(struct worker *worker)
{
    struct signalfd_siginfo taken[3];
    ssize_t size = read(worker->signals, taken, sizeof taken);
    for (ssize_t i = 0; i < size / (ssize_t)sizeof *taken; i++) {
        if (taken[i].ssi_signo == SIGCHLD)
            worker->child_exited = true;
        else
            worker->terminated = true;
    }
}

/* A timer that is due too soon is left as it is, which spares a run of short jobs the call. */
static void arm_timer(struct worker *worker, int64_t deadline)
{
    if (deadline >= worker->timer_due)
        return;
    struct itimerspec due = {.it_value = {deadline / SECOND, deadline % SECOND * 1000 + 1}};
    timerfd_settime(worker->timer, TFD_TIMER_ABSTIME, &due, NULL);
    worker->timer_due = deadline;
}

void worker_wait(struct worker *worker, struct pollfd *watched, size_t count, int64_t deadline)
{
    int64_t remote_due = worker->remote ? remote_advance(worker) : NEVER;
    arm_timer(worker, remote_due < deadline ? remote_due : deadline);
    struct pollfd all[WATCH_OWN + WORKER_WAIT_LIMIT] = {
        [WATCH_SIGNALS] = {worker->signals, POLLIN},
        /* Setting it again clears it, so it need never be read. */
        [WATCH_TIMER] = {worker->timer_due == NEVER ? -1 : worker->timer, POLLIN},
        [WATCH_UPLINK] = {uplink_descriptor(&worker->uplink), POLLIN},
        [WATCH_CHANNEL] =
            worker->remote ? channel_writable(&worker->remote->channel) : (struct pollfd){-1},
    };
    for (size_t i = 0; i < count; i++)
        all[WATCH_OWN + i] = (struct pollfd){watched[i].fd, watched[i].events};
    poll(all, WATCH_OWN + count, -1);
    /* Not before the poll, or every child would wake the worker once more, at its exec. */
    spawn_settle();
    for (size_t i = 0; i < count; i++)
        watched[i].revents = all[WATCH_OWN + i].revents;
    if (all[WATCH_SIGNALS].revents)
        take_signals(worker);
    if (all[WATCH_TIMER].revents)
        worker->timer_due = NEVER;
    if (all[WATCH_UPLINK].revents)
        uplink_serve(worker);
}

void descriptor_close(int *descriptor)
{
    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
}
