#include "detach.h"

#include "instance.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static int ready_pipe = -1;

static _Noreturn void wait_for_child(pid_t child, int ready)
{
    char byte;
    int status = 0;
    if (read(ready, &byte, 1) == 1)
        _exit(EXIT_SUCCESS);
    if (waitpid(child, &status, 0) != child)
        _exit(EXIT_FAILURE);
    /* A client starts another in place of one that was killed. */
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL)
        raise(SIGKILL);
    _exit(WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE);
}

static void replace(int target, const char *path, int flags)
{
    int file = open(path, flags | O_CLOEXEC, 0600);
    if (file < 0)
        file = open("/dev/null", O_RDWR | O_CLOEXEC);
    dup2(file, target);
    close(file);
}

/* A daemon that kept any descriptor of its starter's would hang `id=$(tpctl submit ...)`. */
bool detach_begin(struct failure *failure)
{
    int ends[2];
    closefrom(STDERR_FILENO + 1);
    signal(SIGCHLD, SIG_DFL);
    pid_t child = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (child < 0)
        return fail_errno(failure, "cannot go into the background");
    close(ends[child ? 1 : 0]);
    if (child)
        wait_for_child(child, ends[0]);
    ready_pipe = ends[1];
    setsid();
    replace(STDIN_FILENO, "/dev/null", O_RDONLY);
    replace(STDOUT_FILENO, "/dev/null", O_WRONLY);
    return true;
}

void detach_finish(void)
{
    replace(STDERR_FILENO, INSTANCE_LOG, O_WRONLY | O_APPEND | O_CREAT);
    /* A starter that has gone no longer cares. */
    ssize_t told = write(ready_pipe, "", 1);
    (void)told;
    close(ready_pipe);
}
