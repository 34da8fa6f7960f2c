/* Starts a program in a session of its own, at the cost of a vfork. */
#pragma once

#include "buffer.h"

#include <sys/types.h>

enum spawn_step {
    SPAWN_FINE,
    SPAWN_PROCESS,
    SPAWN_DESCRIPTORS,
    SPAWN_CGROUP,
    SPAWN_NICE,
    SPAWN_OWNER,
    SPAWN_DIRECTORY,
    SPAWN_STDIN,
    SPAWN_EXEC,
};

/* The child works from this memory, so it and all that it points to must stay as they are until the
 * child has been reaped. */
struct spawn {
    char **argv, **env;
    const char *directory;
    bool directory_optional; /* where it is missing, "/" will do */
    const char *stdin_path;
    int input; /* -1 for /dev/null */
    int output, errors;
    bool terminal; /* `output` is one, and is to control the session */
    mode_t umask;
    int cgroup;     /* the cgroup.procs of one to join; 0 for none */
    bool as_worker; /* a hook, which does not become the job's owner */
    bool has_nice;
    int nice;
    bool outlives_job; /* a warm program: it has the job's owner, but not the job's limits */

    /* A process that a warm program has made of the job, and the socket on which it waits. */
    pid_t forked;
    int gate;

    /* What went wrong; to be read once the child has been reaped. */
    enum spawn_step failed;
    int error;
    bool lacks_interpreter;
};

/* Appends to a strlist what the forks of a process cannot shed. A warm program serves only jobs for
 * which this is the same. */
void spawn_add_heritage(const struct spawn *spawn, struct buffer *heritage);
/* Returns the pid of the child, or -1. It shares errno with the caller until spawn_settle. */
pid_t spawn_start(struct spawn *spawn);
/* Waits until the child runs its program or has failed, but only briefly for one that hangs. */
void spawn_settle(void);
/* Once the child has been reaped: lets go of its environment. */
void spawn_forget(void);
/* Why it failed, for the caller to free. */
char *spawn_explain(const struct spawn *spawn);
/* As a shell would give: 127 for a program that was not found, else 126. */
int spawn_exit_code(const struct spawn *spawn);
