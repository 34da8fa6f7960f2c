/* The worker of a pool with a launcher runs no job itself. It passes each on to a remote worker and
 * keeps the journal and the output, so a daemon adopts it as it does any other. */
#pragma once

#include "job.h"
#include "launcher.h"

struct relay {
    struct launcher launcher;
    struct link_report place; /* as the remote worker told it; it is up once `node` is there */
    int64_t ends;             /* its allocation does, on the steady clock; or NEVER */
    bool greeted, dismissed;
    char *fault; /* why the remote worker cannot be worked with */
    bool has_result, is_retiring;
    struct attempt result;
    int64_t confirmed[STREAM_COUNT]; /* how much output the remote worker knows to be stored */
};

/* Starts the launcher that the journal's header names. */
void relay_open(struct worker *worker);
/* Waits as worker_wait does, and takes what the remote worker says. */
void relay_wait(struct worker *worker, int64_t deadline);
/* The same between jobs. Makes the worker leave once the remote one is of no more use. */
void relay_idle(struct worker *worker);
/* The start of a text from the remote worker, which may be a user's own program. NULL gives NULL.
 */
char *relay_copy_text(const char *text, size_t most);
/* Tells the daemon where the remote worker is, or what the launcher says while it is not up. */
void relay_tell_place(const struct worker *worker);
/* Returns once the launcher has ended; with `whole`, once all below it has too. */
void relay_dismiss(struct worker *worker, bool whole);
/* Gives the allocation back. Returns why the remote worker went unasked, or NULL. */
const char *relay_close(struct worker *worker);

/* relay_job.c */
/* Leaves the job settled, with its output captured. */
void relay_run(struct worker *worker, struct job *job);
void relay_take_job_report(struct worker *worker, const struct link_report *report);
