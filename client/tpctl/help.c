#include "help.h"

#include <stdio.h>
#include <string.h>

static const char jobs_text[] =
    "JOBS is ids, ranges such as 5-20, 'last', or filters. A job must meet all that are given.\n";

static void print_verbs(const char *group)
{
    for (const struct verb *const *verb = verbs; *verb; verb++)
        if (!group || verb_is_in_group(*verb, group))
            printf("  %-15s %s\n", (*verb)->name, (*verb)->summary);
}

static void help_overview(void)
{
    puts("Usage: tpctl [--system] VERB [OPTION...] [ARGUMENT...]\n\n"
         "Runs commands in the pools of tpoold, which it starts when needed.\n"
         "With --system it uses the daemon that all users of the machine share.\n\nVerbs:");
    print_verbs(NULL);
    puts("\n'tpctl help VERB' tells more; 'tpctl --version' gives the version.\n"
         "Durations are like 250ms, 30s, 1h30m or 2d; a bare number is seconds.\n\n"
         "Exit codes:\n"
         "  the job's own   from run, await and map; 128+N when it died of signal N\n"
         "  126, 127        it could not be started; its program was not found\n"
         "  125             tpctl itself failed\n"
         "  124             the job passed its time limit\n"
         "  123             it was cancelled, discarded, skipped or lost\n"
         "  75              not now: the pool is full, or a wait ran out");
}

char *help_flag_name(const struct field *field)
{
    char *name = xstrdup(field_name(field, NAMING_USER));
    for (char *at = name; (at = strchr(at, '_'));)
        *at = '-';
    return name;
}

static void print_flag(const struct field *field)
{
    AUTO_FREE char *name = help_flag_name(field);
    AUTO_FREE char *spelled = xasprintf("%s %s", name, field->value_name ? field->value_name : "");
    if (field->short_flag)
        printf("  -%c, --%-18s %s\n", field->short_flag, spelled, field->help);
    else
        printf("      --%-18s %s\n", spelled, field->help);
}

static void help_verb(const struct verb *verb)
{
    struct flag_groups groups = verb_flag_groups(&(struct invocation){verb});
    printf("Usage: tpctl %s%s%s%s\n\n%s\n", verb->name, groups.count ? " [OPTION...]" : "",
           verb->operands ? " " : "", verb->operands ? verb->operands : "", verb->summary);
    if (verb->alias)
        printf("Also: tpctl %s\n", verb->alias);
    if (verb->details)
        printf("\n%s\n", verb->details);
    if (verb->traits & TAKES_JOBS)
        printf("\n%s", jobs_text);
    for (size_t group = 0; group < groups.count; group++) {
        if (group == 0 || strcmp(groups.titles[group], groups.titles[group - 1]) != 0)
            printf("\n%s:\n", groups.titles[group]);
        for (size_t row = 0; row < groups.tables[group]->count; row++)
            if (groups.tables[group]->fields[row].help)
                print_flag(&groups.tables[group]->fields[row]);
    }
}

void help_for_words(char *const *words)
{
    size_t used;
    const struct verb *verb = verb_find(words, &used);
    if (used == 0) {
        help_overview();
    } else if (used == 1 && verb_is_in_group(verb, words[0])) {
        printf("Usage: tpctl %s VERB [OPTION...] [NAME]\n\nVerbs:\n", words[0]);
        print_verbs(words[0]);
    } else {
        help_verb(verb);
    }
}

static int run(struct invocation *call)
{
    help_for_words(call->operands);
    return 0;
}

const struct verb verb_help = {
    .name = "help",
    .operands = "[VERB]",
    .max_operands = 2,
    .summary = "Explain a verb and its options",
    .run = run,
};
