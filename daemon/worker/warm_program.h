/* The running warm program of a worker. */
#pragma once

#include "job.h"
#include "keeper.h"

struct warm_program {
    struct keeper keeper;
    int channel, output_pipe;
    struct buffer heritage; /* all that it was started with */
    struct buffer output;   /* the end of what it has printed */
    bool noisy;             /* it printed before it was ready */
};

enum warm_hearing {
    WARM_HEARD,
    WARM_GONE,
    WARM_INTERRUPTED, /* by the deadline, a cancel or the worker's termination */
};

/* Whether the worker's program is the one that this job would start. */
bool warm_program_suits(const struct worker *worker, const struct spawn *job_spawn);
/* Starts the program of the worker's job. False, with errno, where that cannot be tried. */
bool warm_program_start(struct worker *worker, const struct spawn *job_spawn);
/* Waits for a message on `socket`, and gives it as text. */
enum warm_hearing warm_program_hear(struct worker *worker, int socket, int64_t deadline, char *text,
                                    size_t size);
/* Ends the program, if there is one, and returns its exit code. `output` may be NULL. */
int warm_program_stop(struct worker *worker, struct buffer *output);
