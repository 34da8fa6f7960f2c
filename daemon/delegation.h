/* Takes charge of the cgroup that the daemon was given for its workers and jobs. */
#pragma once

#include "failure.h"

struct delegation {
    char *root; /* NULL where there is none */
    /* Why jobs can have no such limit; NULL where they can. */
    const char *no_memory, *no_cpus;
};

/* `path` is absolute or starts at the daemon's own cgroup, and may be NULL. */
bool delegation_open(struct delegation *delegation, const char *path, struct failure *failure);
