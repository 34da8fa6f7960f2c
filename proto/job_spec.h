/* What a submitter asks for. */
#pragma once

#include "field.h"

/* The numbers are stored: add at the end. */
enum job_spec_row {
    SPEC_ARGV,
    SPEC_ENV,
    SPEC_CWD,
    SPEC_UMASK,
    SPEC_SET_ENV,
    SPEC_POOL,
    SPEC_NAME,
    SPEC_PRIORITY,
    SPEC_TIMEOUT,
    SPEC_RETRIES,
    SPEC_BACKOFF,
    SPEC_AFTER,
    SPEC_AFTER_ANY,
    SPEC_DELAY,
    SPEC_AT,
    SPEC_EVERY,
    SPEC_REPEAT_AFTER,
    SPEC_KEEP_GOING,
    SPEC_NEED,
    SPEC_HOLD,
    SPEC_KEY,
    SPEC_DATA,
    SPEC_FORGET,
    SPEC_STDIN,
    SPEC_INTERACTIVE,
    SPEC_TTY,
    SPEC_MAX_OUTPUT,
    SPEC_KILL_LEFTOVERS,
    SPEC_MEMORY,
    SPEC_CPUS,
};

struct job_spec {
    uint64_t given;
    struct buffer argv, env, set_env, need;
    struct job_references after, after_any;
    char *cwd, *pool, *name, *key, *data, *stdin_path;
    int64_t umask, priority, timeout, retries, backoff, delay, at, every, repeat_after, max_output;
    int64_t memory, cpus;
    bool keep_going, hold, forget, interactive, tty, kill_leftovers;
};

extern const struct field_table job_spec_table;

/* Refuses a spec with no command, or with options that contradict each other. */
bool job_spec_check(const struct job_spec *spec, struct failure *failure);
void job_spec_free(struct job_spec *spec);

static inline bool job_spec_is_periodic(const struct job_spec *spec)
{
    return spec->every || spec->repeat_after;
}
