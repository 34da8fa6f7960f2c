#pragma once

#include <stdbool.h>

/* The numbers are stored: add at the end. */
#define JOB_STATES(X)                                                                              \
    X(WAITING, "waiting")                                                                          \
    X(QUEUED, "queued")                                                                            \
    X(RUNNING, "running")                                                                          \
    X(SUCCEEDED, "succeeded")                                                                      \
    X(FAILED, "failed")                                                                            \
    X(TIMED_OUT, "timed-out")                                                                      \
    X(CANCELLED, "cancelled")                                                                      \
    X(DISCARDED, "discarded")                                                                      \
    X(SKIPPED, "skipped")                                                                          \
    X(LOST, "lost")

enum job_state {
#define X(name, word) JOB_##name,
    JOB_STATES(X)
#undef X
    JOB_STATE_COUNT
};

/* Ends with NULL. */
extern const char *const job_state_names[JOB_STATE_COUNT + 1];

static inline bool job_state_is_final(enum job_state state)
{
    return state >= JOB_SUCCEEDED;
}
