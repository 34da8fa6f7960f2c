#include "keeper.h"

#include "warm_handshake.h"

#include <err.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STOP_MILLISECONDS = 1000,
};

static int shell_code(int status)
{
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

/* The worker has both signals blocked already. */
static void await_end(pid_t program)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigaddset(&signals, SIGTERM);
    siginfo_t ended = {0};
    while (!ended.si_pid && sigwaitinfo(&signals, NULL) != SIGTERM)
        waitid(P_PID, (id_t)program, &ended, WEXITED | WNOHANG | WNOWAIT);
}

static int end_group(pid_t program)
{
    /* Only now, since a job must pass by to the worker; and what dies here is no job's cost. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    kill(program, SIGKILL);
    kill(-program, SIGKILL);
    int status = 0;
    waitpid(program, &status, 0);
    while (waitpid(-program, NULL, 0) > 0)
        continue;
    return shell_code(status);
}

static int keep(struct spawn spawn, int channel, pid_t worker)
{
    prctl(PR_SET_NAME, "tpoold-keeper");
    if (prctl(PR_SET_PDEATHSIG, SIGTERM) != 0 || getppid() != worker ||
        dup2(spawn.output, STDOUT_FILENO) < 0 || dup2(spawn.output, STDERR_FILENO) < 0 ||
        dup2(channel, WARM_CHANNEL) < 0)
        return 126;
    closefrom(WARM_CHANNEL + 1);
    spawn.output = STDOUT_FILENO;
    spawn.errors = STDERR_FILENO;
    pid_t program = spawn_start(&spawn);
    int code = 0;
    if (program > 0) {
        close(WARM_CHANNEL);
        await_end(program);
        code = end_group(program);
    }
    if (spawn.failed)
        warnx("%s", spawn_explain(&spawn));
    return spawn.failed ? spawn_exit_code(&spawn) : code;
}

bool keeper_start(struct keeper *keeper, const struct spawn *spawn, int channel)
{
    pid_t worker = getpid();
    pid_t pid = (pid_t)syscall(SYS_clone, 0L, 0L, 0L, 0L, 0L);
    if (pid == 0)
        _exit(keep(*spawn, channel, worker));
    if (pid < 0)
        return false;
    *keeper = (struct keeper){pid, (int)syscall(SYS_pidfd_open, pid, 0)};
    return keeper->handle >= 0;
}

int keeper_stop(struct keeper *keeper)
{
    if (!keeper->pid)
        return 0;
    kill(keeper->pid, SIGTERM);
    /* A program that hangs on a dead mount must not hold the worker. */
    if (poll(&(struct pollfd){keeper->handle, POLLIN}, 1, STOP_MILLISECONDS) <= 0)
        kill(keeper->pid, SIGKILL);
    int status = 0;
    waitpid(keeper->pid, &status, __WCLONE);
    close(keeper->handle);
    *keeper = (struct keeper){0};
    return shell_code(status);
}
