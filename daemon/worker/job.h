/* One attempt of a job, from its order to its result. */
#pragma once

#include "capture.h"
#include "confine.h"
#include "input.h"
#include "job_spec.h"
#include "worker.h"

struct tree;

struct job {
    struct link_order order;
    struct job_spec spec;

    /* What the daemon has asked for since. */
    bool cancel_requested;
    int64_t grace;
    bool suspend_requested, wants_suspended;
    uint64_t signals;           /* bit N - 1 for signal N */
    int64_t seen[STREAM_COUNT]; /* NEVER where no one waits for output */
    struct input input;

    struct confinement confinement;
    bool suspended;
    char *note;
    struct capture captures[STREAM_COUNT];
    struct attempt outcome; /* `state` is given once the job's fate is settled */
};

/* Empties the order. */
struct job *job_new(struct link_order *order);
void job_free(struct job *job);
/* Notes down an order about the job, for whatever runs it to carry out. */
void job_request(struct job *job, const struct link_order *order);

/* Runs the next job with its hooks, and reports it. False where its start cannot be journalled. */
bool job_run_next(struct worker *worker);
/* Makes the output of the worker's job safe, journals its result and tells the daemon. */
void job_conclude(struct worker *worker, bool with_hook);

/* Settles the job's fate, unless that has been done. Takes `reason` over. */
void job_settle(struct job *job, enum job_state state, char *reason);
bool job_is_settled(const struct job *job);
/* Acts on a cancel or on the worker's own termination. `tree` may be NULL. */
void job_obey_stop(const struct worker *worker, struct job *job, struct tree *tree);
/* Tells the daemon where the text, which may be NULL, is new. */
void job_set_note(const struct worker *worker, struct job *job, const char *text);
void job_send_note(const struct worker *worker, const struct job *job);
/* Tells the daemon of output that it waits for. */
void job_answer_watch(const struct worker *worker, struct job *job);
