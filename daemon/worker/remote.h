/* A worker that a launcher has started, perhaps on another machine. Its link is its stdin and
 * stdout, and the relay at the other end keeps its journal, its output and its logs. */
#pragma once

#include "channel.h"
#include "worker.h"

/* Of several tasks the first works. It alone must get stdin: srun passes no more on once a task has
 * left with some unread. */
#define REMOTE_FIRST_TASK_READS "SLURM_STDINMODE=0"
#define REMOTE_TASK_VARIABLE "SLURM_PROCID"

struct remote {
    struct channel channel;
    int64_t patience;      /* the silence after which it counts as cut off */
    struct buffer granted; /* a strlist: the variables by which Slurm hands out resources */
};

/* Greets the relay, and makes `worker` ready to serve it unless the relay wants another. */
bool remote_open(struct worker *worker, struct failure *failure);
/* Does what time has made due; returns when to come back. */
int64_t remote_advance(struct worker *worker);
/* Takes the orders that have come. */
void remote_serve(struct worker *worker);
/* Sends what is left to send, for as long as the launcher takes it. */
void remote_close(struct worker *worker);
/* False for a K=V of this machine's that would pass for what Slurm has granted. */
bool remote_may_inherit(const char *variable);
