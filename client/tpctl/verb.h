/* A verb is described once, by a row beside its handler. Dispatch, flags and help read that row. */
#pragma once

#include "job_spec.h"
#include "pool_settings.h"
#include "selector.h"

/* Every verb, in the order of the help. Each is defined as `const struct verb verb_NAME`. */
#define VERBS(X)                                                                                   \
    X(submit)                                                                                      \
    X(run)                                                                                         \
    X(map)                                                                                         \
    X(batch)                                                                                       \
    X(await)                                                                                       \
    X(list)                                                                                        \
    X(status)                                                                                      \
    X(log)                                                                                         \
    X(top)                                                                                         \
    X(events)                                                                                      \
    X(timeline)                                                                                    \
    X(metrics)                                                                                     \
    X(cancel)                                                                                      \
    X(retry)                                                                                       \
    X(hold)                                                                                        \
    X(release)                                                                                     \
    X(suspend)                                                                                     \
    X(resume)                                                                                      \
    X(signal)                                                                                      \
    X(set)                                                                                         \
    X(clean)                                                                                       \
    X(pool_list)                                                                                   \
    X(pool_show)                                                                                   \
    X(pool_create)                                                                                 \
    X(pool_set)                                                                                    \
    X(pool_pause)                                                                                  \
    X(pool_resume)                                                                                 \
    X(pool_prestart)                                                                               \
    X(pool_shutdown)                                                                               \
    X(pool_await)                                                                                  \
    X(pool_remove)                                                                                 \
    X(reload)                                                                                      \
    X(shutdown)                                                                                    \
    X(complete)                                                                                    \
    X(help)

/* The shared groups of flags. */
enum verb_trait {
    TAKES_COMMAND = 1,  /* -c; and flags end at the first operand */
    TAKES_JOB_SPEC = 2, /* the job options */
    TAKES_JOBS = 4,     /* the filters of a selection */
    TAKES_SETTINGS = 8, /* a pool's settings */
    TAKES_JSON = 16,    /* --json */
};

struct common_flags {
    uint64_t given;
    char *shell_text;
    bool json;
};

/* A command line, parsed. */
struct invocation {
    const struct verb *verb;
    void *options; /* a record of the verb's own table */
    struct common_flags command, format;
    struct job_spec spec;
    struct selector selector;
    struct pool_settings settings;
    char **operands; /* ends with NULL */
    size_t operand_count;
};

#define ANY_NUMBER SIZE_MAX

struct verb {
    const char *name; /* two words for a verb of a group: "pool create" */
    const char *alias;
    const char *operands; /* for help: "JOBS" */
    size_t min_operands, max_operands;
    const char *summary; /* one line */
    const char *details; /* paragraphs, wrapped at 80 columns; may be NULL */
    unsigned traits;
    const struct field_table *options;
    const void *data; /* for a handler that serves several verbs */
    /* Returns the exit code. NULL in tpctl for a verb that only tpctl-full has. */
    int (*run)(struct invocation *call);
};

#ifdef TPCTL_FULL
#define FULL_ONLY(handler) (handler)
#else
#define FULL_ONLY(handler) NULL
#endif

#define X(name) extern const struct verb verb_##name;
VERBS(X)
#undef X

/* Ends with NULL. */
extern const struct verb *const verbs[];

/* The verb that `words` start with, and how many of them name it. Dies when there is none. */
const struct verb *verb_find(char *const *words, size_t *used);
/* Whether the name has two words, of which `group` is the first. */
bool verb_is_in_group(const struct verb *verb, const char *group);

enum {
    FLAG_GROUPS_MAX = 6,
};

/* A verb's flags. Rows without help are not flags. */
struct flag_groups {
    size_t count;
    const struct field_table *tables[FLAG_GROUPS_MAX + 1]; /* ends with NULL */
    const char *titles[FLAG_GROUPS_MAX];
    void *records[FLAG_GROUPS_MAX]; /* within `call` */
};

struct flag_groups verb_flag_groups(struct invocation *call);
