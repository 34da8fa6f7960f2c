/* A worker does one thing at a time, in straight code. Whatever waits calls worker_wait, which
 * meanwhile serves the link and takes signals; those only leave requests for the waiter to see. */
#pragma once

#include "recorder.h"
#include "uplink.h"

#include <poll.h>

#define NEVER INT64_MAX

enum {
    WORKER_WAIT_LIMIT = 3,
};

struct worker {
    char *name;
    struct recorder recorder;
    struct uplink uplink;
    struct buffer env;         /* a strlist: the submitter's, of the latest job */
    struct job *job;           /* the one that runs */
    struct job *next;          /* the one that was ordered and has not begun */
    struct warm_program *warm; /* or NULL */
    int signals, timer;        /* descriptors */
    struct relay *relay;       /* where it passes its jobs on through a launcher */
    struct remote *remote;     /* where a launcher has started it */
    bool env_is_unsent;        /* to the remote worker */
    int64_t timer_due;
    bool child_exited;
    bool terminated; /* by a signal, as when the system shuts down */
    bool leaving;
    bool has_leftovers; /* processes that detached from a job or hook live below it */
};

bool worker_prepare(struct worker *worker, int64_t open_files, struct failure *failure);
/* Waits for one of up to WORKER_WAIT_LIMIT descriptors, for any request, or until `deadline` on the
 * steady clock. It may return early. */
void worker_wait(struct worker *worker, struct pollfd *watched, size_t count, int64_t deadline);
/* Closes a descriptor unless it is -1, and makes it -1. */
void descriptor_close(int *descriptor);
