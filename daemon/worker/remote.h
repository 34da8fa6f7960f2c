/* A worker that a launcher has started, perhaps on another machine. Its link is its stdin and
 * stdout, and the relay at the other end keeps its journal, its output and its logs. */
#pragma once

#include "channel.h"
#include "worker.h"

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
/* Whether a K=V says which GPUs a process may use. */
bool remote_names_gpus(const char *variable);
