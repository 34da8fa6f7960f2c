#include "verb.h"

#include "report.h"

#include <string.h>

const struct verb *const verbs[] = {
#define X(name) &verb_##name,
    VERBS(X)
#undef X
        NULL,
};

bool verb_is_in_group(const struct verb *verb, const char *group)
{
    size_t length = strlen(group);
    return strncmp(verb->name, group, length) == 0 && verb->name[length] == ' ';
}

static const struct verb *first_of_group(const char *group)
{
    for (const struct verb *const *verb = verbs; *verb; verb++)
        if (verb_is_in_group(*verb, group))
            return *verb;
    return NULL;
}

/* For those who type a verb of pueue, or a command alone as with task-spooler. */
_Noreturn static void die_unknown(const char *name)
{
    static const char *const elsewhere[][2] = {
        {"add", "submit"},      {"follow", "log -f"},   {"restart", "retry"},
        {"pause", "suspend"},   {"start", "resume"},    {"stash", "hold"},
        {"enqueue", "release"}, {"remove", "clean"},    {"rm", "clean"},
        {"group", "pool"},      {"pools", "pool list"}, {"parallel", "pool set default --size N"},
    };
    for (size_t i = 0; i < COUNT_OF(elsewhere); i++)
        if (strcmp(elsewhere[i][0], name) == 0)
            die("unknown verb '%s'; try 'tpctl %s'", name, elsewhere[i][1]);
    const struct verb *nearest = &verb_help;
    for (const struct verb *const *verb = verbs; *verb; verb++)
        if (name_distance((*verb)->name, name) < name_distance(nearest->name, name))
            nearest = *verb;
    if (name_distance(nearest->name, name) <= 2)
        die("unknown verb '%s'; the nearest is '%s'", name, nearest->name);
    die("unknown verb '%s'; 'tpctl help' lists them, and 'tpctl submit CMD' queues a command",
        name);
}

static const struct verb *named(const char *name)
{
    for (const struct verb *const *verb = verbs; *verb; verb++)
        if (strcmp((*verb)->name, name) == 0 ||
            ((*verb)->alias && strcmp((*verb)->alias, name) == 0))
            return *verb;
    die_unknown(name);
}

const struct verb *verb_find(char *const *words, size_t *used)
{
    *used = 0;
    if (!words[0] || words[0][0] == '-')
        return &verb_list;
    *used = 1;
    const struct verb *usual = first_of_group(words[0]);
    if (!usual)
        return named(words[0]);
    if (!words[1] || words[1][0] == '-')
        return usual;
    *used = 2;
    AUTO_FREE char *name = xasprintf("%s %s", words[0], words[1]);
    return named(name);
}

static const struct field command_rows[] = {
    {FIELD(common_flags, shell_text, FIELD_TEXT), "run this with sh -c, in place of CMD", "TEXT",
     .flag = "command", .short_flag = 'c'},
};
static const struct field format_rows[] = {
    {FIELD(common_flags, json, FIELD_BOOL), "print one JSON object a line"},
};
static const struct field_table command_table = FIELD_TABLE(common_flags, command_rows);
static const struct field_table format_table = FIELD_TABLE(common_flags, format_rows);

struct flag_groups verb_flag_groups(struct invocation *call)
{
    const struct {
        unsigned trait;
        const struct field_table *table;
        const char *title;
        void *record;
    } all[FLAG_GROUPS_MAX] = {
        {TAKES_COMMAND, &command_table, "Options", &call->command},
        {0, call->verb->options, "Options", call->options},
        {TAKES_JSON, &format_table, "Options", &call->format},
        {TAKES_JOBS, &selector_table, "Filters", &call->selector},
        {TAKES_JOB_SPEC, &job_spec_table, "Job options", &call->spec},
        {TAKES_SETTINGS, &pool_settings_table, "Settings", &call->settings},
    };
    struct flag_groups groups = {0};
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        if (!all[i].table || (all[i].trait & ~call->verb->traits))
            continue;
        groups.tables[groups.count] = all[i].table;
        groups.titles[groups.count] = all[i].title;
        groups.records[groups.count++] = all[i].record;
    }
    return groups;
}
