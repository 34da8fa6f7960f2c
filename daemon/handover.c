#include "handover.h"

#include "instance.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    ANSWER_BYTES = 2 * PATH_MAX,
};

/* True where it succeeds. `answer` gets both of its streams. */
static bool systemctl(const char *verb, const char *unit, const char *more, char *answer)
{
    const char *argv[] = {"systemctl", "--user", verb, unit, more, NULL};
    int output = memfd_create("systemctl", MFD_CLOEXEC), status = -1;
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    pid_t pid;
    signal(SIGCHLD, SIG_DFL);
    if (output >= 0 && !posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO) &&
        !posix_spawn_file_actions_adddup2(&files, output, STDERR_FILENO) &&
        !posix_spawnp(&pid, argv[0], &files, NULL, (char *const *)argv, environ))
        waitpid(pid, &status, 0);
    posix_spawn_file_actions_destroy(&files);
    ssize_t size = pread(output, answer, ANSWER_BYTES - 1, 0);
    answer[size < 0 ? 0 : size] = '\0';
    close(output);
    return status == 0;
}

static bool has_user_manager(void)
{
    const char *runtime = getenv("XDG_RUNTIME_DIR");
    AUTO_FREE char *path = xasprintf("%s/systemd/private", runtime ? runtime : "");
    return runtime && access(path, F_OK) == 0;
}

/* By the folder's real path where it exists, since either side may reach it through a link. */
static bool is_same_folder(const char *a, const char *b)
{
    AUTO_FREE char *real_a = realpath(a, NULL);
    AUTO_FREE char *real_b = realpath(b, NULL);
    return strcmp(real_a ? real_a : a, real_b ? real_b : b) == 0;
}

static bool unit_serves(const char *directory)
{
    char answer[ANSWER_BYTES];
    if (!has_user_manager() ||
        !systemctl("show", "tpoold.socket", "--property=UnitFileState,Listen", answer) ||
        !strstr(answer, "UnitFileState=enabled"))
        return false;
    char *listen = strstr(answer, "Listen=");
    char *end = listen ? strstr(listen, "/" INSTANCE_SOCKET " (Stream)") : NULL;
    if (!end)
        return false;
    *end = '\0';
    return is_same_folder(listen + strlen("Listen="), directory);
}

bool handover_to_unit(const char *directory, bool *taken, struct failure *failure)
{
    char answer[ANSWER_BYTES];
    *taken = unit_serves(directory);
    /* Failures of a moment ago, whose cause may be mended, would count against a limit. */
    if (*taken)
        systemctl("reset-failed", "tpoold.service", "tpoold.socket", answer);
    return !*taken || systemctl("start", "tpoold.service", NULL, answer) ||
           fail(failure, FAILURE_SYSTEM,
                "tpoold.service does not start; 'journalctl --user -u tpoold' says why");
}

/* The process that made the instance's socket listen, or 0. */
static pid_t find_listener(int folder)
{
    struct sockaddr_un address;
    struct ucred peer = {0};
    socklen_t size = sizeof peer;
    int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (instance_socket_address(folder, INSTANCE_SOCKET, &address) &&
        connect(probe, (struct sockaddr *)&address, sizeof address) == 0)
        getsockopt(probe, SOL_SOCKET, SO_PEERCRED, &peer, &size);
    close(probe);
    return peer.pid;
}

static bool is_named(pid_t pid, const char *start)
{
    char name[32] = "";
    AUTO_FREE char *path = xasprintf("/proc/%d/comm", pid);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    bool is_read = read(file, name, sizeof name - 1) > 0;
    close(file);
    return is_read && strncmp(name, start, strlen(start)) == 0;
}

static bool refuse_managed(const char *directory, struct failure *failure)
{
    return fail(failure, FAILURE_FULL,
                "systemd runs the daemon of %s; use systemctl, or stop tpoold.socket first",
                directory);
}

bool handover_check_socket(const char *directory, struct failure *failure)
{
    int folder = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
    pid_t pid = folder < 0 ? 0 : find_listener(folder);
    close(folder);
    return !pid || !is_named(pid, "systemd") || refuse_managed(directory, failure);
}

/* One that holds the lock and does not listen is starting or leaving. */
static bool stop_holder(const char *directory, int folder, int lock, struct failure *failure)
{
    static const struct timespec pause = {.tv_nsec = 20L * 1000 * 1000};
    for (bool told = false; flock(lock, LOCK_EX | LOCK_NB) != 0; nanosleep(&pause, NULL)) {
        if (errno != EWOULDBLOCK)
            return fail_errno(failure, "cannot lock %s/" INSTANCE_LOCK, directory);
        pid_t pid = told ? 0 : find_listener(folder);
        if (pid && is_named(pid, "systemd"))
            return refuse_managed(directory, failure);
        if (pid && kill(pid, SIGTERM) != 0 && errno != ESRCH)
            return fail_errno(failure, "cannot stop the daemon of %s", directory);
        told |= pid != 0;
    }
    return true;
}

bool handover_stop_daemon(const char *directory, struct failure *failure)
{
    int folder = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
    int lock = folder < 0 ? -1 : openat(folder, INSTANCE_LOCK, O_RDWR | O_CLOEXEC);
    bool stopped = lock < 0 ? errno == ENOENT || fail_errno(failure, "%s", directory)
                            : stop_holder(directory, folder, lock, failure);
    close(lock);
    close(folder);
    return stopped;
}
