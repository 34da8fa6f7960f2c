/* A command and all that descends from it. The worker is a subreaper and runs one at a time, so
 * the tree is whatever lives below the worker, its warm program apart. */
#pragma once

#include "quantity.h"
#include "spawn.h"
#include "worker.h"

#define TREE_GRACE (5 * SECOND)

struct tree {
    struct spawn spawn;
    pid_t leader;
    pid_t spared;                  /* the keeper of the warm program, or 0 */
    int64_t pipes[STREAM_COUNT];   /* inode numbers, or 0 */
    int output_ends[STREAM_COUNT]; /* the sides that it writes to, until the leader has exited */
    bool group_only; /* others live below the worker too, so only the leader's group is ours */

    bool exited; /* the leader has, with `status` */
    int status;
    bool empty;
    int64_t cpu_time, peak_memory;

    bool stopping;
    int64_t term_due, kill_due, killing_since;
    pid_t termed_group;
    char *survivors; /* a note on those that SIGKILL does not end, or NULL */
};

/* Runs `tree->spawn`, journals it where there is a journal, and takes the child's descriptors over.
 * If the spawn has failed already, or fails now, the tree reads as exited. */
void tree_start(struct tree *tree, struct worker *worker);
/* Reaps, and takes the next step in stopping. Returns when it must be called again. */
int64_t tree_advance(struct tree *tree, struct worker *worker);
/* TERM now, KILL after `grace`. A further call can only shorten the grace. */
void tree_stop(struct tree *tree, int64_t grace);
void tree_signal(const struct tree *tree, int signal);
/* A note on the processes that keep its output open, to be freed. */
char *tree_name_pipe_holders(const struct tree *tree);
/* How the leader ended, to be freed; NULL after success. */
char *tree_explain(const struct tree *tree);
/* Once the leader has exited. Whatever still lives counts as the leftovers of the worker. */
void tree_finish(struct tree *tree, struct worker *worker);

/* When to try again to kill what has resisted since `since`, and a note once it has for long. */
int64_t tree_next_kill(int64_t since, int64_t now);
char *tree_note_survivors(const char *names, int64_t since, int64_t now);
