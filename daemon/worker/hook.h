/* Shell text that runs under a time limit, with its output appended to the log of hooks. */
#pragma once

#include "job.h"

#include <sys/types.h>

struct hook {
    const char *name; /* "on-start" */
    const char *text;
    char **env;
    const char *directory;
    mode_t umask;
    int64_t timeout;
    struct job *before; /* the job that waits for it, and whose end cuts it short; or NULL */
    bool awaits_children;
    struct buffer output; /* the start of what it printed */
};

/* Returns what went wrong, to be freed, or NULL. */
char *hook_run(struct worker *worker, struct hook *hook);
/* Appends to the log of hooks. */
void hook_log(const struct worker *worker, const char *data, size_t size);
