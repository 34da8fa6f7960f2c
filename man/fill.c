/* Copies a man page's source from stdin to stdout, and puts the tables that tpctl itself reads in
 * place of lines such as @VERBS@. */
#include "help.h"
#include "verb.h"

#include <stdio.h>
#include <string.h>

static void print_escaped(const char *text)
{
    for (bool starts_line = true; *text; starts_line = *text++ == '\n') {
        if (strchr("\\*_", *text) || (starts_line && strchr("-.#[|]`;", *text)))
            putchar('\\');
        putchar(*text);
    }
}

static void print_field(const struct field *field, const char *dashes)
{
    AUTO_FREE char *name = help_flag_name(field);
    if (field->short_flag && *dashes)
        printf("*-%c*, ", field->short_flag);
    printf("*%s%s*", dashes, name);
    if (field->value_name) {
        fputs(" _", stdout);
        print_escaped(field->value_name);
        putchar('_');
    }
    fputs("\n\t", stdout);
    print_escaped(field->help);
    puts("\n");
}

static void print_table(const struct field_table *table, const char *dashes)
{
    for (size_t row = 0; row < table->count; row++)
        if (table->fields[row].help)
            print_field(&table->fields[row], dashes);
}

static void print_verb(const struct verb *verb)
{
    printf("## tpctl %s ", verb->name);
    printf("%s\n\n", verb->operands ? verb->operands : "");
    print_escaped(verb->summary);
    printf(verb->alias ? ". Also *tpctl %s*.\n" : ".\n", verb->alias);
    if (verb->details) {
        print_escaped(verb->details);
        putchar('\n');
    }
    putchar('\n');
    struct flag_groups groups = verb_flag_groups(&(struct invocation){verb});
    for (size_t group = 0; group < groups.count; group++) {
        if (strcmp(groups.titles[group], "Options") == 0)
            print_table(groups.tables[group], "--");
        else
            printf("It takes the *%s* below.\n\n", groups.titles[group]);
    }
}

static bool fill(const char *line)
{
    static const struct {
        const char *line, *dashes;
        const struct field_table *table;
    } lists[] = {{"@FILTERS@\n", "--", &selector_table},
                 {"@JOB_OPTIONS@\n", "--", &job_spec_table},
                 {"@SETTINGS@\n", "--", &pool_settings_table},
                 {"@SETTING_KEYS@\n", "", &pool_settings_table}};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        if (strcmp(line, lists[i].line) == 0) {
            print_table(lists[i].table, lists[i].dashes);
            return true;
        }
    }
    if (strcmp(line, "@VERBS@\n") != 0)
        return false;
    for (const struct verb *const *verb = verbs; *verb; verb++)
        print_verb(*verb);
    return true;
}

int main(void)
{
    AUTO_FREE char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, stdin) > 0;)
        if (!fill(line))
            fputs(line, stdout);
    return fflush(stdout) != 0 || ferror(stdout) || ferror(stdin);
}
