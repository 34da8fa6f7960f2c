/* vfork would freeze the worker for as long as the child hangs on a dead mount or a FIFO, where it
 * must stay able to cancel it. So the child shares memory as it would under vfork, but the wait for
 * it is the worker's own and has a time limit. */
#include "spawn.h"

#include "owner.h"
#include "strlist.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <linux/magic.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

/* AddressSanitizer does not know the child's stack. */
#define IN_CHILD __attribute__((no_sanitize_address))

enum {
    /* For a script with no #! line, execvp copies the whole of argv to the stack. */
    STACK_BYTES = 8 << 20,
    SETTLE_NANOSECONDS = 100 * 1000 * 1000,
};

/* The kernel clears this and wakes its waiter when the child stops sharing our memory. */
static pid_t sharing;
static bool unsettled;
static char **own_environment;

IN_CHILD static bool take_descriptors(const struct spawn *spawn)
{
    return (spawn->input < 0 || dup2(spawn->input, STDIN_FILENO) >= 0) &&
           dup2(spawn->output, STDOUT_FILENO) >= 0 && dup2(spawn->errors, STDERR_FILENO) >= 0 &&
           (!spawn->terminal || ioctl(STDOUT_FILENO, TIOCSCTTY, 0) == 0);
}

/* A FIFO may take for ever to open, and meanwhile the journal's lock must show the worker alone. */
IN_CHILD static bool open_stdin(const char *path)
{
    closefrom(STDERR_FILENO + 1);
    close(STDIN_FILENO);
    if (open(path, O_RDONLY | O_NOCTTY) != STDIN_FILENO)
        return false;
    /* Until the exec, /proc/self shows the memory of the worker. */
    struct statfs home;
    errno = EACCES;
    return !owner_get() || (fstatfs(STDIN_FILENO, &home) == 0 && home.f_type != PROC_SUPER_MAGIC);
}

/* execvpe searches the PATH of `environ`, which is the worker's too, so that gets no other variable
 * of the job's. */
IN_CHILD static void execute(struct spawn *spawn)
{
    static char *path_alone[2];
    char **variable = spawn->env;
    while (*variable && strncmp(*variable, "PATH=", strlen("PATH=")) != 0)
        variable++;
    path_alone[0] = *variable;
    environ = path_alone;
    const char *program = spawn->argv[0];
    execvpe(program, spawn->argv, spawn->env);
    int error = errno;
    spawn->lacks_interpreter =
        error == ENOENT && strchr(program, '/') && access(program, F_OK) == 0;
    errno = error;
}

/* Puts a job's first process under the job's limits before it runs: a child of ours does so itself,
 * with a `pid` of 0, and the worker does it to a warm program's fork. */
IN_CHILD static enum spawn_step confine(const struct spawn *spawn, pid_t pid)
{
    if (spawn->cgroup > 0 &&
        (pid ? dprintf(spawn->cgroup, "%d", pid) : write(spawn->cgroup, "0", 1)) < 0)
        return SPAWN_CGROUP;
    if (spawn->has_nice && setpriority(PRIO_PROCESS, (id_t)pid, spawn->nice) != 0)
        return SPAWN_NICE;
    return SPAWN_FINE;
}

void spawn_add_heritage(const struct spawn *spawn, struct buffer *heritage)
{
    strlist_addf(heritage, "%o %d %d", spawn->umask, spawn->has_nice, spawn->nice);
    strlist_add(heritage, owner_text() ? owner_text() : "");
}

IN_CHILD static enum spawn_step become_program(struct spawn *spawn)
{
    static const sigset_t none;
    setsid();
    sigprocmask(SIG_SETMASK, &none, NULL);
    umask(spawn->umask);
    if (!take_descriptors(spawn))
        return SPAWN_DESCRIPTORS;
    enum spawn_step failed = spawn->outlives_job ? SPAWN_FINE : confine(spawn, 0);
    if (failed)
        return failed;
    if (!spawn->as_worker && !owner_become())
        return SPAWN_OWNER;
    if (chdir(spawn->directory) != 0 && !(spawn->directory_optional && chdir("/") == 0))
        return SPAWN_DIRECTORY;
    if (spawn->stdin_path && !open_stdin(spawn->stdin_path))
        return SPAWN_STDIN;
    execute(spawn);
    return SPAWN_EXEC;
}

IN_CHILD static int child_main(void *argument)
{
    struct spawn *spawn = argument;
    spawn->failed = become_program(spawn);
    spawn->error = errno;
    return 126;
}

/* A fork whose gate closes unopened exits. */
static pid_t release_fork(struct spawn *spawn)
{
    spawn->failed = confine(spawn, spawn->forked);
    if (!spawn->failed && write(spawn->gate, "go", strlen("go")) < 0)
        spawn->failed = SPAWN_PROCESS;
    spawn->error = errno;
    close(spawn->gate);
    return spawn->forked;
}

pid_t spawn_start(struct spawn *spawn)
{
    if (spawn->forked)
        return release_fork(spawn);
    static char *stack = MAP_FAILED;
    if (stack == MAP_FAILED) {
        stack = mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
        /* A huge page would cost 2 MiB for the few bytes in use. */
        madvise(stack, STACK_BYTES, MADV_NOHUGEPAGE);
        own_environment = environ;
    }
    sharing = 1;
    unsettled = true;
    pid_t pid = stack == MAP_FAILED
                    ? -1
                    : clone(child_main, stack + STACK_BYTES,
                            CLONE_VM | CLONE_CHILD_CLEARTID | SIGCHLD, spawn, NULL, NULL, &sharing);
    if (pid < 0) {
        sharing = 0;
        spawn->failed = SPAWN_PROCESS;
        spawn->error = errno;
    }
    return pid;
}

void spawn_settle(void)
{
    static const struct timespec limit = {.tv_nsec = SETTLE_NANOSECONDS};
    if (unsettled && __atomic_load_n(&sharing, __ATOMIC_ACQUIRE))
        syscall(SYS_futex, &sharing, FUTEX_WAIT, 1, &limit, NULL, 0);
    unsettled = false;
}

void spawn_forget(void)
{
    if (own_environment)
        environ = own_environment;
}

char *spawn_explain(const struct spawn *spawn)
{
    const char *cause = strerror(spawn->error);
    switch (spawn->failed) {
    case SPAWN_CGROUP:
        return xasprintf("cannot enter the cgroup that holds its limits: %s", cause);
    case SPAWN_NICE:
        return xasprintf("cannot set its niceness to %d: %s", spawn->nice, cause);
    case SPAWN_OWNER:
        return xasprintf("cannot run it as its owner: %s", cause);
    case SPAWN_DIRECTORY:
        return xasprintf("cannot enter '%.1024s': %s", spawn->directory, cause);
    case SPAWN_STDIN:
        return xasprintf("cannot read '%.1024s': %s", spawn->stdin_path, cause);
    case SPAWN_EXEC:
        return xasprintf("cannot run '%.1024s': %s", spawn->argv[0],
                         spawn->lacks_interpreter
                             ? "its interpreter is missing (check its #! line, also for a CR)"
                             : cause);
    default:
        return xasprintf("cannot start a process: %s", cause);
    }
}

int spawn_exit_code(const struct spawn *spawn)
{
    return spawn->failed == SPAWN_EXEC && spawn->error == ENOENT ? 127 : 126;
}
