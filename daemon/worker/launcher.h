/* The process that starts a remote worker, such as srun, and what it has to say for itself. */
#pragma once

#include "channel.h"
#include "tree.h"

struct launcher {
    struct tree tree;
    struct channel channel;
    struct buffer arguments, variables; /* strlists, for as long as it runs */
    char *directory;
    int errors; /* its stderr */
    struct buffer unfinished_line;
    struct buffer said; /* its last lines, on one */
    bool said_more;
    int64_t term_due;
};

void launcher_start(struct launcher *launcher, struct worker *worker);
/* Waits as worker_wait does, and moves the launcher's streams and its stop along. */
void launcher_wait(struct launcher *launcher, struct worker *worker, int64_t deadline);
/* Whether no more can come from the remote worker. */
bool launcher_is_silent(const struct launcher *launcher);
/* Closes its stdin, on which a remote worker leaves, and ends it if it is still there after
 * `patience`. A further call can only shorten that. */
void launcher_dismiss(struct launcher *launcher, int64_t patience);
/* Its last words or else how it ended, to be freed. */
char *launcher_explain(const struct launcher *launcher);
