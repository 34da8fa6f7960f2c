#include "pool_settings.h"

#include "allocation.h"
#include "job_limits.h"
#include "need.h"
#include "quantity.h"
#include "tpool_limits.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#define OVERFLOW_PREFIX "overflow:"
#define ROW(member, type) FIELD(pool_settings, member, type)

static const char *const type_names[] = {"custom", "fixed", "single", "cached", "scheduled", NULL};
static const char *const policy_names[] = {"abort", "discard", "discard-oldest", "caller-runs",
                                           "block"};
static const char *const unbounded[] = {"unbounded", NULL};

static const struct field rows[] = {
    [SETTING_TYPE] = {ROW(type, FIELD_CHOICE), "fixed, single, cached or scheduled", "TYPE",
                      .choices = type_names},
    [SETTING_SIZE] = {ROW(size, FIELD_INT), "both core and max", "N", .min = 1,
                      .max = LIMIT_WORKERS},
    [SETTING_CORE] = {ROW(core, FIELD_INT), "workers to start before jobs queue", "N",
                      .max = LIMIT_WORKERS},
    [SETTING_MAX] = {ROW(max, FIELD_INT), "workers to start when the queue is full", "N", .min = 1,
                     .max = LIMIT_WORKERS},
    [SETTING_KEEP_ALIVE] = {ROW(keep_alive, FIELD_DURATION),
                            "how long an idle worker above core stays (60s)", "D"},
    [SETTING_CORE_TIMEOUT] = {ROW(core_timeout, FIELD_BOOL), "idle core workers leave too"},
    [SETTING_QUEUE] = {ROW(queue, FIELD_INT), "jobs that may queue: a number, or unbounded", "N",
                       .max = LIMIT_UNFINISHED_JOBS, .choices = unbounded},
    [SETTING_ON_FULL] = {ROW(on_full, FIELD_TEXT),
                         "abort, discard, discard-oldest, caller-runs, block or overflow:POOL",
                         "POLICY"},
    [SETTING_EAGER] = {ROW(eager, FIELD_BOOL), "grow to max before jobs queue"},
    [SETTING_LOCKED] = {ROW(locked, FIELD_BOOL), "refuse 'pool set'"},
    [SETTING_PRESTART] = {ROW(prestart, FIELD_BOOL), "start the core workers at once"},
    [SETTING_PAUSED] = {ROW(paused, FIELD_BOOL), "start no job until 'pool resume'"},
    [SETTING_NICE] = {ROW(nice, FIELD_INT), "the niceness of its jobs", "N", .min = -20, .max = 19},
    [SETTING_ON_START] = {ROW(on_start, FIELD_TEXT), "shell text to run before each job", "TEXT"},
    [SETTING_ON_END] = {ROW(on_end, FIELD_TEXT), "shell text to run after each job", "TEXT"},
    [SETTING_ON_TERMINATED] = {ROW(on_terminated, FIELD_TEXT),
                               "shell text to run when the pool has drained after a shutdown",
                               "TEXT"},
    [SETTING_ON_REJECT] = {ROW(on_reject, FIELD_TEXT), "shell text to run when a job finds no room",
                           "TEXT"},
    [SETTING_HOOK_TIMEOUT] = {ROW(hook_timeout, FIELD_DURATION), "the time limit of a hook (30s)",
                              "D", .min = 1},
    [SETTING_TIMEOUT] = {ROW(timeout, FIELD_DURATION), "default for a job's timeout", "D"},
    [SETTING_RETRIES] = {ROW(retries, FIELD_INT), "default for a job's retries", "N", .max = 999},
    [SETTING_BACKOFF] = {ROW(backoff, FIELD_DURATION), "default for a job's backoff (1s)", "D"},
    [SETTING_NEED] = {ROW(need, FIELD_NEEDS), "default for a job's needs", "NAME[=N]"},
    [SETTING_ENV] = {ROW(env, FIELD_ENV), "set a variable for its jobs", "K=V"},
    [SETTING_MEMORY] = {ROW(memory, FIELD_SIZE), "default for a job's memory limit", "SIZE"},
    [SETTING_CPUS] = {ROW(cpus, FIELD_DECIMAL), "default for a job's CPU limit", "N"},
    [SETTING_WARM] = {ROW(warm, FIELD_TEXT), "shell text of a program that forks its jobs", "TEXT"},
    [SETTING_LAUNCHER] = {ROW(launcher, FIELD_TEXT),
                          "shell text that starts a worker, such as 'srun -t 60'", "TEXT",
                          .max = LIMIT_LAUNCHER_BYTES},
};

const struct field_table pool_settings_table = FIELD_TABLE(pool_settings, rows);

static void set_default(struct pool_settings *settings, enum pool_setting_row row, int64_t value)
{
    if (!GIVEN(settings, row))
        *(int64_t *)field_member(&rows[row], settings) = value;
    GIVE(settings, row);
}

static bool has_one_size(const struct pool_settings *settings)
{
    return settings->type == POOL_FIXED || settings->type == POOL_SCHEDULED;
}

static bool resolve_sizes(struct pool_settings *s, int64_t cpus, struct failure *failure)
{
    if (GIVEN(s, SETTING_SIZE)) {
        if (GIVEN(s, SETTING_CORE) || GIVEN(s, SETTING_MAX))
            return fail(failure, FAILURE_INVALID, "size sets both core and max: give it or them");
        if (s->type != POOL_CACHED)
            set_default(s, SETTING_CORE, s->size);
        set_default(s, SETTING_MAX, s->size);
        field_clear(&pool_settings_table, s, SETTING_SIZE);
    }
    if (s->type == POOL_CACHED) {
        set_default(s, SETTING_CORE, 0);
        set_default(s, SETTING_MAX, MAX(1024, s->core));
        set_default(s, SETTING_QUEUE, 0);
    }
    int64_t usual = s->type == POOL_SINGLE ? 1 : MIN(cpus, LIMIT_WORKERS);
    set_default(s, SETTING_MAX, s->core ? s->core : usual);
    set_default(s, SETTING_CORE, s->max);
    if (s->max < s->core)
        return fail(failure, FAILURE_INVALID, "max (%" PRId64 ") is below core (%" PRId64 ")",
                    s->max, s->core);
    if (s->type == POOL_SINGLE && (s->core != 1 || s->max != 1))
        return fail(failure, FAILURE_INVALID, "a single pool has exactly one worker");
    if (has_one_size(s) && s->core != s->max)
        return fail(failure, FAILURE_INVALID,
                    "a %s pool has one size: give size, or type custom with core and max",
                    type_names[s->type]);
    return true;
}

static bool resolve_policy(struct pool_settings *s, struct failure *failure)
{
    if (!s->on_full)
        s->on_full = xstrdup(policy_names[FULL_ABORT]);
    GIVE(s, SETTING_ON_FULL);
    if (strncasecmp(s->on_full, OVERFLOW_PREFIX, strlen(OVERFLOW_PREFIX)) == 0) {
        s->policy = FULL_OVERFLOW;
        return name_check(pool_settings_overflow(s), failure) || fail_within(failure, "on-full");
    }
    for (size_t policy = 0; policy < COUNT_OF(policy_names); policy++) {
        if (name_distance(s->on_full, policy_names[policy]) == 0) {
            memcpy(s->on_full, policy_names[policy], strlen(policy_names[policy]));
            s->policy = (enum full_policy)policy;
            return true;
        }
    }
    return fail(failure, FAILURE_INVALID, "on-full: '%.80s' is not %s", s->on_full,
                rows[SETTING_ON_FULL].help);
}

/* The worker's command is appended, and must not become a command of its own. */
static bool resolve_launcher(struct pool_settings *s, struct failure *failure)
{
    size_t length = s->launcher ? strlen(s->launcher) : 0;
    while (length && strchr(" \t\r\n", s->launcher[length - 1]))
        s->launcher[--length] = '\0';
    if (length && strchr(";&|\\", s->launcher[length - 1]))
        return fail(failure, FAILURE_INVALID,
                    "launcher: it cannot end in '%c', as the worker's command is appended to it",
                    s->launcher[length - 1]);
    return !length ||
           allocation_check_limit(allocation_asked_by(s->launcher), s->timeout, failure) ||
           fail_within(failure, "timeout");
}

static bool resolve(struct pool_settings *s, int64_t cpus, struct failure *failure)
{
    if (!resolve_sizes(s, cpus, failure) || !resolve_policy(s, failure) ||
        !job_limits_check(job_limits_of_pool(s), failure) || !resolve_launcher(s, failure))
        return false;
    set_default(s, SETTING_TYPE, POOL_CUSTOM);
    set_default(s, SETTING_QUEUE, QUEUE_UNBOUNDED);
    set_default(s, SETTING_KEEP_ALIVE, 60 * SECOND);
    set_default(s, SETTING_HOOK_TIMEOUT, 30 * SECOND);
    set_default(s, SETTING_BACKOFF, SECOND);
    s->locked |= s->type == POOL_SINGLE;
    for (size_t row = 0; row < COUNT_OF(rows); row++) {
        if (rows[row].type == FIELD_BOOL)
            GIVE(s, row);
        /* Empty text takes a hook away. */
        if (rows[row].type == FIELD_TEXT && GIVEN(s, row) &&
            !**(char **)field_member(&rows[row], s))
            field_clear(&pool_settings_table, s, row);
    }
    if (s->core_timeout && s->keep_alive == 0)
        return fail(failure, FAILURE_INVALID, "core-timeout needs a keep-alive above 0");
    if (s->policy == FULL_DISCARD_OLDEST && s->queue == 0)
        return fail(failure, FAILURE_INVALID,
                    "on-full: discard-oldest needs a queue that holds jobs, and this one is 0");
    if (s->policy == FULL_CALLER_RUNS && s->type == POOL_SINGLE)
        return fail(failure, FAILURE_INVALID,
                    "on-full: caller-runs would break the order of a single pool");
    return true;
}

bool pool_settings_resolve(const struct pool_settings *given, int64_t cpus,
                           struct pool_settings *resolved, struct failure *failure)
{
    fields_fill(&pool_settings_table, resolved, given);
    if (resolve(resolved, cpus, failure))
        return true;
    pool_settings_free(resolved);
    return false;
}

void pool_settings_inherit(struct pool_settings *changes, const struct pool_settings *given,
                           const struct pool_settings *resolved)
{
    struct pool_settings kept = {0};
    fields_fill(&pool_settings_table, &kept, given);
    bool retyped = GIVEN(changes, SETTING_TYPE) && changes->type != resolved->type;
    bool resized = GIVEN(changes, SETTING_CORE) || GIVEN(changes, SETTING_MAX);
    if (retyped || resized || GIVEN(changes, SETTING_SIZE)) {
        field_clear(&pool_settings_table, &kept, SETTING_SIZE);
        field_clear(&pool_settings_table, &kept, SETTING_CORE);
        field_clear(&pool_settings_table, &kept, SETTING_MAX);
    }
    if (!retyped && resized && !GIVEN(changes, SETTING_SIZE)) {
        set_default(changes, SETTING_CORE, resolved->core);
        set_default(changes, SETTING_MAX, resolved->max);
        if (has_one_size(resolved) && changes->core != changes->max)
            set_default(changes, SETTING_TYPE, POOL_CUSTOM);
    } else if (retyped && !resized && changes->type != POOL_SINGLE &&
               changes->type != POOL_CACHED) {
        set_default(changes, SETTING_SIZE, resolved->max);
    }
    fields_fill(&pool_settings_table, changes, &kept);
    pool_settings_free(&kept);
}

const char *pool_settings_overflow(const struct pool_settings *resolved)
{
    return resolved->policy == FULL_OVERFLOW ? resolved->on_full + strlen(OVERFLOW_PREFIX) : NULL;
}

const char *pool_settings_advice(const struct pool_settings *resolved)
{
    if (resolved->queue == QUEUE_UNBOUNDED && resolved->max > MAX(resolved->core, 1) &&
        !resolved->eager)
        return "an unbounded queue is never full, so the pool will not grow from core to max; set "
               "eager, or bound the queue";
    return NULL;
}

void pool_settings_free(struct pool_settings *settings)
{
    fields_free(&pool_settings_table, settings);
}
