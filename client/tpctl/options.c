#include "options.h"

#include "field_json.h"
#include "help.h"
#include "report.h"

#include <stdlib.h>
#include <string.h>

struct parser {
    struct flag_groups groups;
    const struct verb *verb;
    char **next;
};

struct flag {
    const struct field *field;
    size_t group;
};

static struct flag find_long(const struct parser *parser, const char *name)
{
    for (size_t group = 0; group < parser->groups.count; group++) {
        const struct field *field = field_find(parser->groups.tables[group], name, NAMING_USER);
        if (field)
            return (struct flag){field, group};
    }
    return (struct flag){0};
}

static struct flag find_short(const struct parser *parser, char letter)
{
    for (size_t group = 0; group < parser->groups.count; group++) {
        const struct field_table *table = parser->groups.tables[group];
        for (size_t row = 0; row < table->count; row++)
            if (table->fields[row].short_flag == letter)
                return (struct flag){&table->fields[row], group};
    }
    die("unknown option '-%c'; see 'tpctl help %s'", letter, parser->verb->name);
}

/* With no `value`, a flag that needs one takes the next word. */
static void apply(struct parser *parser, struct flag flag, const char *spelled, const char *value)
{
    if (!value)
        value = flag.field->type == FIELD_BOOL ? "true" : *parser->next++;
    if (!value)
        die("%s needs a value: %s", spelled, flag.field->value_name);
    struct failure failure;
    if (!field_from_text(parser->groups.tables[flag.group], flag.field, value,
                         parser->groups.records[flag.group], &failure))
        die("%s: %s", spelled, failure.message);
}

/* A flag that was cut short is nearer than any that was mistyped. One that starts alike is near,
 * as retry is to retries, and one that has no letter left is not. */
static size_t flag_distance(const char *own, const char *name)
{
    if (strncmp(own, name, strlen(name)) == 0)
        return 0;
    size_t distance = name_distance(own, name);
    if (distance > 2 && strncmp(own, name, 4) == 0)
        return 2;
    return distance < strlen(own) ? distance : SIZE_MAX;
}

_Noreturn static void die_unknown(const struct parser *parser, const char *name)
{
    AUTO_FREE char *nearest = NULL;
    size_t least = 3;
    for (size_t group = 0; group < parser->groups.count; group++) {
        const struct field_table *table = parser->groups.tables[group];
        for (const struct field *field = table->fields; field < table->fields + table->count;
             field++) {
            AUTO_FREE char *own = field->help ? help_flag_name(field) : NULL;
            size_t distance = own ? flag_distance(own, name) : SIZE_MAX;
            if (distance < least) {
                least = distance;
                free(nearest);
                nearest = xstrdup(own);
            }
        }
    }
    if (nearest)
        die("unknown option '--%s'; the nearest is '--%s'", name, nearest);
    die("unknown option '--%s'; see 'tpctl help %s'", name, parser->verb->name);
}

static void take_long(struct parser *parser, const char *word)
{
    const char *equals = strchrnul(word, '='), *value = *equals ? equals + 1 : NULL;
    AUTO_FREE char *spelled = xmemdup(word, (size_t)(equals - word));
    const char *name = spelled + strlen("--");
    struct flag flag = find_long(parser, name);
    if (!flag.field && !value && strncmp(name, "no-", strlen("no-")) == 0) {
        flag = find_long(parser, name + strlen("no-"));
        value = "false";
        if (flag.field && flag.field->type != FIELD_BOOL)
            flag.field = NULL;
    }
    if (!flag.field && strcmp(name, "system") == 0)
        die("--system comes first: tpctl --system %s", parser->verb->name);
    if (!flag.field)
        die_unknown(parser, name);
    apply(parser, flag, spelled, value);
}

static void take_shorts(struct parser *parser, const char *letters)
{
    for (; *letters; letters++) {
        struct flag flag = find_short(parser, *letters);
        bool has_value = flag.field->type != FIELD_BOOL && letters[1];
        apply(parser, flag, (char[]){'-', *letters, '\0'}, has_value ? letters + 1 : NULL);
        if (has_value)
            return;
    }
}

static void check_operands(const struct invocation *call)
{
    const struct verb *verb = call->verb;
    if (call->operand_count < verb->min_operands)
        die("%s needs %s; see 'tpctl help %s'", verb->name, verb->operands, verb->name);
    if (call->operand_count > verb->max_operands)
        die("unexpected argument '%s'; see 'tpctl help %s'", call->operands[verb->max_operands],
            verb->name);
}

bool options_parse(struct invocation *call, char **words)
{
    if (call->verb->options)
        call->options = xcalloc(1, call->verb->options->record_size);
    struct parser parser = {verb_flag_groups(call), call->verb, words};
    call->operands = words;
    bool in_flags = true;
    for (char *word; (word = *parser.next++);) {
        if (!in_flags || word[0] != '-' || !word[1]) {
            words[call->operand_count++] = word;
            in_flags = in_flags && !(call->verb->traits & TAKES_COMMAND);
        } else if (strcmp(word, "--") == 0) {
            in_flags = false;
        } else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
            return false;
        } else if (word[1] == '-') {
            take_long(&parser, word);
        } else {
            take_shorts(&parser, word + 1);
        }
    }
    words[call->operand_count] = NULL;
    check_operands(call);
    return true;
}

void options_free(struct invocation *call)
{
    struct flag_groups groups = verb_flag_groups(call);
    for (size_t group = 0; group < groups.count; group++)
        fields_free(groups.tables[group], groups.records[group]);
    free(call->options);
}
