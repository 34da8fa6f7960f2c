/* The shells' scripts know nothing of verbs or flags: they ask here, where the tables are. */
#include "help.h"
#include "job.h"
#include "session.h"
#include "text.h"
#include "verb.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

/* In seconds: a key press must not hang on a daemon that does. */
#define PATIENCE 1.0

enum {
    JOBS_OF_EACH_KIND = 20,
};

/* The word under the cursor. `lead` bytes of it, such as "--state=queued,", stay as they are. */
struct partial {
    const char *text;
    int lead;
};

/* What the words before the cursor say. */
struct context {
    struct flag_groups groups;
    const struct field *needs_value;
    bool flags_ended;
    size_t operands;
    char *const *command; /* where the job's own command starts */
};

static void offer(struct partial partial, const char *word, const char *description)
{
    const char *typed = partial.text + partial.lead;
    if (strncmp(word, typed, strlen(typed)) == 0)
        printf("%.*s%s\t%s\n", partial.lead, partial.text, word, description);
}

/* NULL when there is no answer at once. */
static json_t *ask(const char *method, json_t *params)
{
    session_open(TPOOL_NO_START);
    struct tpool_future *future = session_start(method, params);
    json_t *result = tpool_future_wait(future, PATIENCE) ? tpool_future_result(future) : NULL;
    json_incref(result);
    tpool_future_free(future);
    return result;
}

static void offer_names(struct partial partial, const char *method, const char *list)
{
    json_auto_t *result = ask(method, json_object());
    size_t i;
    const json_t *item;
    json_array_foreach(json_object_get(result, list), i, item)
        offer(partial, get_word(item, "name"), "");
}

static bool suits(const struct verb *verb, enum job_state state)
{
    if (verb == &verb_retry || verb == &verb_clean)
        return job_state_is_final(state);
    if (verb == &verb_suspend || verb == &verb_resume || verb == &verb_signal)
        return state == JOB_RUNNING;
    if (verb == &verb_hold || verb == &verb_release || verb == &verb_set)
        return state < JOB_RUNNING;
    return verb != &verb_cancel || !job_state_is_final(state);
}

static void offer_jobs(struct partial partial, const struct verb *verb)
{
    json_auto_t *result = ask("job.overview", json_pack("{si}", "limit", JOBS_OF_EACH_KIND));
    AUTO_FREE json_t **jobs = jobs_by_id(json_object_get(result, "jobs"));
    for (json_t **job = jobs; *job; job++) {
        AUTO_FREE char *id = xasprintf("%" PRId64, get_integer(*job, "id"));
        AUTO_FREE char *label = job_label(*job);
        AUTO_FREE char *command = text_command(json_object_get(*job, "argv"));
        AUTO_FREE char *whole = xasprintf("%s: %.60s", label, command);
        AUTO_FREE char *description = text_printable(whole, strlen(whole));
        if (suits(verb, job_state(*job)))
            offer(partial, id, description);
    }
    offer(partial, "last", "the newest job");
}

static void offer_signals(struct partial partial)
{
    for (int number = 1; number < SIGRTMIN; number++)
        if (sigabbrev_np(number))
            offer(partial, sigabbrev_np(number), sigdescr_np(number));
}

static const struct verb *verb_in_group(const char *group)
{
    const struct verb *const *verb = verbs;
    while (*verb && !verb_is_in_group(*verb, group))
        verb++;
    return *verb;
}

/* `group` is NULL for a verb's first word. */
static void offer_verbs(struct partial partial, const char *group)
{
    for (const struct verb *const *verb = verbs; *verb; verb++) {
        AUTO_FREE char *first = xmemdup((*verb)->name, strcspn((*verb)->name, " "));
        const char *second = strchr((*verb)->name, ' ');
        if (group && second && strcmp(first, group) == 0)
            offer(partial, second + 1, (*verb)->summary);
        else if (!group && !second)
            offer(partial, first, (*verb)->summary);
        else if (!group && verb_in_group(first) == *verb)
            offer(partial, first, "More verbs");
    }
}

static void offer_flags(struct partial partial, const struct flag_groups *groups)
{
    for (size_t group = 0; group < groups->count; group++) {
        for (size_t row = 0; row < groups->tables[group]->count; row++) {
            const struct field *field = &groups->tables[group]->fields[row];
            if (!field->help)
                continue;
            AUTO_FREE char *name = help_flag_name(field);
            AUTO_FREE char *flag = xasprintf("--%s", name);
            offer(partial, flag, field->help);
        }
    }
    offer(partial, "--help", "explain this verb");
}

static void complete_value(struct partial partial, const struct field *field)
{
    if (field->type == FIELD_PATH) {
        puts(strcmp(field->value_name, "DIR") == 0 ? "directories" : "files");
        return;
    }
    puts("words");
    const char *comma = strrchr(partial.text + partial.lead, ',');
    partial.lead = comma ? (int)(comma + 1 - partial.text) : partial.lead;
    for (const char *const *choice = field->choices; choice && *choice; choice++)
        offer(partial, *choice, "");
    if (field->type == FIELD_JOBS)
        offer_jobs(partial, NULL);
    else if (field->type == FIELD_NEEDS)
        offer_names(partial, "daemon.info", "resources");
    else if (field->value_name && strcmp(field->value_name, "POOL") == 0)
        offer_names(partial, "pool.list", "pools");
}

/* The field of a word such as --pool, --pool=x or -0p, if that takes a value. Of short flags only
 * the last can want the next word. */
static const struct field *field_with_value(const struct flag_groups *groups, const char *word)
{
    AUTO_FREE char *name = xmemdup(word, strcspn(word, "="));
    for (const char *letter = word + 1; *letter; letter++) {
        for (size_t group = 0; group < groups->count; group++) {
            const struct field_table *table = groups->tables[group];
            if (word[1] == '-') {
                const struct field *field = field_find(table, name + 2, NAMING_USER);
                if (field)
                    return field->type == FIELD_BOOL ? NULL : field;
                continue;
            }
            for (size_t row = 0; row < table->count; row++)
                if (table->fields[row].short_flag == *letter &&
                    table->fields[row].type != FIELD_BOOL)
                    return letter[1] ? NULL : &table->fields[row];
        }
    }
    return NULL;
}

static struct context read_context(const struct verb *verb, char *const *words)
{
    struct context context = {verb_flag_groups(&(struct invocation){verb})};
    for (; words[1] && !context.command; words++) {
        if (context.needs_value)
            context.needs_value = NULL;
        else if (!context.flags_ended && strcmp(*words, "--") == 0)
            context.flags_ended = true;
        else if (!context.flags_ended && **words == '-')
            context.needs_value =
                strchr(*words, '=') ? NULL : field_with_value(&context.groups, *words);
        else if (verb->traits & TAKES_COMMAND)
            context.command = words;
        else
            context.operands++;
    }
    return context;
}

static void complete_operand(struct partial partial, const struct verb *verb, size_t earlier)
{
    const char *kind = verb->operands && earlier < verb->max_operands ? verb->operands : "";
    puts(strstr(kind, "FILE") ? "files" : "words");
    if (strstr(kind, "SIGNAL") && !earlier)
        offer_signals(partial);
    else if (strstr(kind, "JOBS") || strstr(kind, "ID"))
        offer_jobs(partial, verb);
    else if (strstr(kind, "NAME") && verb != &verb_pool_create)
        offer_names(partial, "pool.list", "pools");
}

static void complete_argument(struct partial partial, const struct verb *verb, char *const *words,
                              size_t count)
{
    struct context context = read_context(verb, words);
    bool is_flag = *partial.text == '-' && !context.flags_ended && !context.command;
    const char *equals = is_flag ? strchr(partial.text, '=') : NULL;
    const struct field *joined = equals ? field_with_value(&context.groups, partial.text) : NULL;
    if (context.needs_value) {
        complete_value(partial, context.needs_value);
    } else if (joined) {
        complete_value((struct partial){partial.text, (int)(equals + 1 - partial.text)}, joined);
    } else if (is_flag) {
        puts("words");
        offer_flags(partial, &context.groups);
    } else if (verb->traits & TAKES_COMMAND) {
        printf("command %td\n", context.command ? words + count - context.command : 1);
    } else {
        complete_operand(partial, verb, context.operands);
    }
}

/* As verb_find, for words that need not name one. */
static const struct verb *verb_typed(char *const *words, size_t count, size_t *used)
{
    *used = **words == '-' ? 0 : count > 1 && verb_in_group(*words) ? 2 : 1;
    AUTO_FREE char *name = *used == 2 ? xasprintf("%s %s", words[0], words[1]) : xstrdup(*words);
    for (const struct verb *const *verb = verbs; *verb && *used < count; verb++)
        if (!strcmp((*verb)->name, name) || ((*verb)->alias && !strcmp((*verb)->alias, name)))
            return *verb;
    return *used ? NULL : &verb_list;
}

static int run(struct invocation *call)
{
    if (call->operand_count > 1 && strcmp(*call->operands, "--system") == 0) {
        session_use_system();
        call->operands++;
        call->operand_count--;
    }
    bool is_help = call->operand_count > 1 && strcmp(*call->operands, verb_help.name) == 0;
    char *const *words = call->operands + is_help;
    size_t count = call->operand_count - is_help, used;
    struct partial partial = {words[count - 1]};
    const struct verb *verb = verb_typed(words, count, &used);
    if (verb && !is_help) {
        complete_argument(partial, verb, words + used, count - used);
        return 0;
    }
    puts("words");
    if (used == count)
        offer_verbs(partial, count == 2 ? words[0] : NULL);
    return 0;
}

const struct verb verb_complete = {
    .name = "complete",
    .operands = "-- WORD...",
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .summary = "Tell a shell what may stand in place of the last word",
    .details = "The completions for bash, zsh and fish call this. The first line is 'files',\n"
               "'directories', 'command N' when the last N words are a job's own command, or\n"
               "'words'; each later line is a word, a tab and its meaning. It starts no daemon.",
    .run = run,
};
