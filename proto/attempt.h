/* How one run of a job ended, as its worker saw it. */
#pragma once

#include "field.h"
#include "job_state.h"
#include "quantity.h"

/* Only after an attempt that was over this soon does a worker take the job that it was offered. */
#define BRIEF_ATTEMPT (5 * MILLISECOND)

enum stream {
    STREAM_STDOUT,
    STREAM_STDERR,
    STREAM_COUNT,
};

/* The numbers are stored: add at the end. */
enum attempt_row {
    ATTEMPT_STATE,
    ATTEMPT_EXIT_CODE,
    ATTEMPT_SIGNAL,
    ATTEMPT_UNSTARTED,
    ATTEMPT_REASON,
    ATTEMPT_WORKER,
    ATTEMPT_STARTED,
    ATTEMPT_ENDED,
    ATTEMPT_CPU_TIME,
    ATTEMPT_PEAK_MEMORY,
    ATTEMPT_STDOUT_SIZE,
    ATTEMPT_STDERR_SIZE,
    ATTEMPT_UNITS,
    ATTEMPT_WARM,
    ATTEMPT_COLD_REASON,
    ATTEMPT_NODE,
    ATTEMPT_ALLOCATION,
};

struct attempt {
    uint64_t given;
    int64_t state;     /* enum job_state: succeeded, failed, timed-out, cancelled or lost */
    int64_t exit_code; /* given only where the command exited or could not be started */
    int64_t signal;
    bool unstarted;
    char *reason; /* NULL after success */
    char *worker;
    int64_t started, ended, cpu_time, peak_memory;
    int64_t sizes[STREAM_COUNT];
    struct buffer units; /* a strlist such as "gpu=0,1" */
    bool warm;           /* given in a warm pool */
    char *cold_reason;
    char *node, *allocation; /* where a launcher had put its worker */
};

extern const struct field_table attempt_table;
extern const char *const stream_names[STREAM_COUNT];

void attempt_free(struct attempt *attempt);
