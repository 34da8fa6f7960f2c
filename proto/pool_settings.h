/* A pool's settings: as someone gave them, or resolved, with every default filled in. */
#pragma once

#include "field.h"

#define POOL_DEFAULT_NAME "default"

enum {
    QUEUE_UNBOUNDED = -1,
};

enum pool_type {
    POOL_CUSTOM,
    POOL_FIXED,
    POOL_SINGLE,
    POOL_CACHED,
    POOL_SCHEDULED,
};

enum full_policy {
    FULL_ABORT,
    FULL_DISCARD,
    FULL_DISCARD_OLDEST,
    FULL_CALLER_RUNS,
    FULL_BLOCK,
    FULL_OVERFLOW,
};

/* The numbers are stored: add at the end. */
enum pool_setting_row {
    SETTING_TYPE,
    SETTING_SIZE,
    SETTING_CORE,
    SETTING_MAX,
    SETTING_KEEP_ALIVE,
    SETTING_CORE_TIMEOUT,
    SETTING_QUEUE,
    SETTING_ON_FULL,
    SETTING_EAGER,
    SETTING_LOCKED,
    SETTING_PRESTART,
    SETTING_PAUSED,
    SETTING_NICE,
    SETTING_ON_START,
    SETTING_ON_END,
    SETTING_ON_TERMINATED,
    SETTING_ON_REJECT,
    SETTING_HOOK_TIMEOUT,
    SETTING_TIMEOUT,
    SETTING_RETRIES,
    SETTING_BACKOFF,
    SETTING_NEED,
    SETTING_ENV,
    SETTING_MEMORY,
    SETTING_CPUS,
    SETTING_WARM,
    SETTING_LAUNCHER,
};

struct pool_settings {
    uint64_t given;
    int64_t type, size, core, max, keep_alive, queue, nice, hook_timeout, timeout, retries, backoff;
    int64_t memory, cpus;
    char *on_full, *on_start, *on_end, *on_terminated, *on_reject, *warm;
    char *launcher;
    struct buffer need, env;
    bool core_timeout, eager, locked, prestart, paused;
    enum full_policy policy; /* `on_full` as read by pool_settings_resolve */
};

extern const struct field_table pool_settings_table;

/* Fills the empty `resolved`, or refuses settings that make no pool and leaves it empty. */
bool pool_settings_resolve(const struct pool_settings *given, int64_t cpus,
                           struct pool_settings *resolved, struct failure *failure);
/* Completes `changes` from a pool's present settings, so that what is not named stays as it is. */
void pool_settings_inherit(struct pool_settings *changes, const struct pool_settings *given,
                           const struct pool_settings *resolved);
/* The pool that resolved settings overflow into, or NULL. */
const char *pool_settings_overflow(const struct pool_settings *resolved);
/* What a user should know of resolved settings that are valid but surprising, or NULL. */
const char *pool_settings_advice(const struct pool_settings *resolved);
void pool_settings_free(struct pool_settings *settings);
