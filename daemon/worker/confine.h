/* A worker's cgroup, and that of a job with limits. */
#pragma once

#include "worker.h"

struct confinement {
    char *group; /* NULL for a job without limits */
    int entry;   /* its cgroup.procs, or -1: a process joins by writing "0" there */
    int64_t memory;
};

/* Leaves the daemon's cgroup, which goes with the daemon, for one of its own. */
void confine_worker(const struct worker *worker);
/* Makes the job's cgroup, if it has limits. False where they cannot be had. */
bool confine_begin(struct confinement *confinement, const struct worker *worker,
                   const struct job *job, struct failure *failure);
/* Why the kernel killed the job for memory, to be freed; else NULL. */
char *confine_explain(const struct confinement *confinement);
/* Adds what the cgroup has measured to the job's outcome, and removes it. */
void confine_end(struct confinement *confinement, struct worker *worker, struct attempt *outcome);
/* Kills all in the cgroups of the dead worker whose journal this one has. True while some live. */
bool confine_kill_remains(const struct worker *worker);
