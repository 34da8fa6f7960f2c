/* Runs `tpoold --detach`, which returns once a daemon listens or another holds the lock. */
#include "internal.h"

#include "instance.h"
#include "locate.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define DIRECTORY_PREFIX "TPOOL_DIR="

/* The environment, with `setting` in place of TPOOL_DIR unless that is NULL. */
static char **environment_with(char *setting)
{
    size_t count = 0, kept = 0;
    while (environ && environ[count])
        count++;
    char **variables = calloc(count + 2, sizeof *variables);
    if (!variables)
        return NULL;
    for (size_t i = 0; i < count; i++)
        if (!setting || strncmp(environ[i], DIRECTORY_PREFIX, strlen(DIRECTORY_PREFIX)) != 0)
            variables[kept++] = environ[i];
    variables[kept] = setting;
    return variables;
}

/* Returns 0 or an errno. */
static int spawn(const char *program, char **variables, int messages, pid_t *pid)
{
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSID);
    posix_spawn_file_actions_init(&files);
    char *argv[] = {(char *)program, "--detach", NULL};
    int cause = ENOMEM;
    if (variables && !posix_spawn_file_actions_adddup2(&files, messages, STDERR_FILENO) &&
        !posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDWR, 0) &&
        !posix_spawn_file_actions_adddup2(&files, STDIN_FILENO, STDOUT_FILENO) &&
        !posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1))
        cause = posix_spawnp(pid, program, &files, &attributes, argv, variables);
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
    return cause;
}

static bool await_start(pid_t pid, int messages, struct failure *failure)
{
    int status = 0;
    bool reaped = TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) == pid;
    char said[sizeof failure->message] = "";
    ssize_t length = pread(messages, said, sizeof said - 1, 0);
    /* A program that ignores SIGCHLD gets no status, so the daemon's silence must do. */
    if (reaped ? status == 0 : length <= 0)
        return true;
    /* Killed as it started: the next try to connect starts another. */
    if (reaped && WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL)
        return true;
    said[strcspn(said, "\n")] = '\0';
    return fail(failure, FAILURE_SYSTEM, "cannot start the daemon: %s",
                *said ? said : "tpoold ended without a word");
}

bool autostart_daemon(const char *folder, struct failure *failure)
{
    static const char *const places[] = {"tpoold", BINDIR_FROM_LIBDIR "/tpoold",
                                         "../../daemon/tpoold", NULL};
    char found[PATH_MAX], usual[PATH_MAX], setting[sizeof DIRECTORY_PREFIX + PATH_MAX];
    const char *program = locate_program(places, found) ? found : "tpoold";
    /* TPOOL_DIR also moves the config file, so it is set only where it has to be. */
    bool is_usual = instance_directory(usual, failure) && strcmp(usual, folder) == 0;
    snprintf(setting, sizeof setting, DIRECTORY_PREFIX "%s", folder);
    int messages = memfd_create("tpoold-start", MFD_CLOEXEC);
    if (messages < 0)
        return fail_errno(failure, "cannot start the daemon");
    char **variables = environment_with(is_usual ? NULL : setting);
    pid_t pid = 0;
    int cause = spawn(program, variables, messages, &pid);
    free(variables);
    errno = cause;
    bool started = cause ? fail_errno(failure, "cannot start %s", program)
                         : await_start(pid, messages, failure);
    close(messages);
    return started;
}
