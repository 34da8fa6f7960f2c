#include "batch_file.h"

#include "bytes_json.h"
#include "field_json.h"
#include "field_yaml.h"
#include "strlist.h"

#include <stdlib.h>

static const char byte_order_mark[] = "\xef\xbb\xbf";

/* The keys that a job has besides the flags of `tpctl submit`. */
enum command_row {
    ROW_COMMAND,
    ROW_ARGV,
};

struct command_keys {
    uint64_t given;
    void *command; /* a json_t or a yaml_entry */
    struct buffer argv;
};

static const struct field command_rows[] = {
    [ROW_COMMAND] = {FIELD(command_keys, command, FIELD_NESTED), "arguments, or text for sh -c"},
    [ROW_ARGV] = {FIELD(command_keys, argv, FIELD_LIST), "arguments"},
};
static const struct field_table command_table = FIELD_TABLE(command_keys, command_rows);
static const struct field_table *const tables[] = {&command_table, &job_spec_table, NULL};

struct draft {
    struct command_keys keys;
    struct job_spec spec;
};

static void draft_free(struct draft *draft)
{
    fields_free(&command_table, &draft->keys);
    job_spec_free(&draft->spec);
}

static void add_references(struct job_references *to, const struct job_references *from)
{
    for (size_t i = 0; i < from->ids.count; i++)
        id_set_append(&to->ids, from->ids.ranges[i]);
}

/* The daemon uses a shared field only for a job that lacks it, which would drop these. */
static void add_common(struct job_spec *spec, const struct job_spec *common)
{
    if (GIVEN(spec, SPEC_AFTER))
        add_references(&spec->after, &common->after);
    if (GIVEN(spec, SPEC_AFTER_ANY))
        add_references(&spec->after_any, &common->after_any);
    if (GIVEN(spec, SPEC_SET_ENV) && common->set_env.size) {
        struct buffer both = {0};
        buffer_append(&both, common->set_env.data, common->set_env.size);
        STRLIST_FOREACH(variable, &spec->set_env)
            strlist_add(&both, variable);
        buffer_free(&spec->set_env);
        spec->set_env = both;
    }
}

/* `command` has been read into the spec's argv; with `is_shell_text` as its one item. */
static bool add_job(struct batch_file *file, struct draft *draft, bool is_shell_text, size_t line,
                    struct failure *failure)
{
    if (GIVEN(&draft->keys, ROW_COMMAND) && GIVEN(&draft->keys, ROW_ARGV))
        return fail(failure, FAILURE_INVALID, "'command' and 'argv' cannot be used together");
    const struct buffer *words = draft->keys.argv.size ? &draft->keys.argv : &draft->spec.argv;
    if (!words->size || !*words->data)
        return fail(failure, FAILURE_INVALID,
                    "a job needs 'command': a list of arguments, or text for sh -c");
    json_t *job = json_object(), *argv = strlist_to_json(words);
    if (is_shell_text) {
        json_array_insert_new(argv, 0, json_string("-c"));
        json_array_insert_new(argv, 0, json_string("sh"));
    }
    add_common(&draft->spec, file->common);
    fields_to_json(&job_spec_table, &draft->spec, UINT64_C(1) << SPEC_ARGV, job);
    json_object_set_new(job, "argv", argv);
    json_array_append_new(file->jobs, job);
    json_array_append_new(file->lines, json_integer((json_int_t)line));
    return true;
}

static bool take_member(struct draft *draft, const char *key, json_t *value,
                        struct failure *failure)
{
    void *const records[] = {&draft->keys, &draft->spec};
    for (size_t i = 0; i < COUNT_OF(records); i++) {
        const struct field *field = field_find(tables[i], key, NAMING_USER);
        if (!field)
            continue;
        if (field_is_given(records[i], (size_t)(field - tables[i]->fields)))
            return fail(failure, FAILURE_INVALID, "'%.80s' is given twice", key);
        /* In these a string means what it does after the flag, such as a relative path. */
        const char *text = json_string_value(value);
        bool is_flag_text = text && strlen(text) == json_string_length(value) &&
                            field->type != FIELD_JSON && field->type != FIELD_JOBS &&
                            tables[i] == &job_spec_table;
        return (is_flag_text ? field_from_text(tables[i], field, text, records[i], failure)
                             : field_from_json(tables[i], field, value, records[i], failure)) ||
               fail_within(failure, "%.80s", key);
    }
    return field_fail_unknown(tables, "key", key, NAMING_USER, failure);
}

static bool add_json_job(struct batch_file *file, const char *data, size_t size, size_t line,
                         struct failure *failure)
{
    CLEANUP(draft_free) struct draft draft = {0};
    json_error_t error;
    json_auto_t *object = json_loadb(data, size, JSON_MESSAGE_FLAGS, &error);
    if (!json_is_object(object))
        return fail(failure, FAILURE_INVALID, "expected one JSON object a line%s%s",
                    object ? "" : ": ", object ? "" : error.text);
    const char *key;
    json_t *value;
    json_object_foreach(object, key, value)
        if (!take_member(&draft, key, value, failure))
            return false;
    json_t *command = draft.keys.command;
    bool is_shell_text = command && !json_is_array(command);
    json_auto_t *words = is_shell_text ? json_pack("[O]", command) : json_incref(command);
    if (words && !field_from_json(&job_spec_table, &job_spec_table.fields[SPEC_ARGV], words,
                                  &draft.spec, failure))
        return fail_within(failure, "command");
    return add_job(file, &draft, is_shell_text, line, failure);
}

static const char *skip_mark(const char *text)
{
    size_t length = strlen(byte_order_mark);
    return strncmp(text, byte_order_mark, length) == 0 ? text + length : text;
}

/* Passes over blanks and a comment. Files that were joined have a mark in the middle. */
static const char *line_content(const char *line, const char *end)
{
    line = skip_mark(line);
    line += strspn(line, " \t\r");
    return *line == '#' || strncmp(line, "//", 2) == 0 ? end : line;
}

static const char *line_end(const char *line, const struct buffer *text)
{
    const char *end = text->data + text->size, *newline = memchr(line, '\n', (size_t)(end - line));
    return newline ? newline : end;
}

static bool is_json_lines(const struct buffer *text)
{
    for (const char *at = text->data, *end; at < text->data + text->size; at = end + 1) {
        end = line_end(at, text);
        at = line_content(at, end);
        if (at < end)
            return *at == '{';
    }
    return false;
}

static bool parse_json_lines(struct batch_file *file, const struct buffer *text,
                             struct failure *failure)
{
    size_t line = 1;
    for (const char *at = text->data, *end; at < text->data + text->size; at = end + 1, line++) {
        end = line_end(at, text);
        at = line_content(at, end);
        if (at < end && !add_json_job(file, at, (size_t)(end - at), line, failure))
            return fail_within(failure, "%.280s:%zu", file->name, line);
    }
    return true;
}

static bool add_yaml_job(struct batch_file *file, const struct yaml_value *map,
                         struct failure *failure)
{
    CLEANUP(draft_free) struct draft draft = {0};
    if (!fields_from_yaml(tables, (void *[]){&draft.keys, &draft.spec}, map, failure))
        return false;
    const struct yaml_entry *command = draft.keys.command;
    if (command && !field_from_yaml(&job_spec_table, &job_spec_table.fields[SPEC_ARGV],
                                    command->value, &draft.spec, failure))
        return yaml_fail_at_key(command, failure);
    return add_job(file, &draft, command && command->value->kind == YAML_TEXT, map->line,
                   failure) ||
           yaml_fail_at(map, failure);
}

static bool parse_yaml(struct batch_file *file, const struct buffer *text, struct failure *failure)
{
    CLEANUP(yaml_tree_free) struct yaml_tree tree = {0};
    if (!yaml_tree_parse(file->name, text->data, text->size, &tree, failure))
        return false;
    const struct yaml_value *list = tree.root;
    if (list && list->kind == YAML_MAP && list->count == 1 &&
        strcasecmp(list->entries->key->text, "jobs") == 0)
        list = list->entries->value;
    if (list && list->kind != YAML_LIST) {
        fail(failure, FAILURE_INVALID,
             "expected a list of jobs, each like '- command: make', or one JSON object a line");
        return yaml_fail_at(list, failure);
    }
    for (size_t i = 0; list && i < list->count; i++)
        if (!add_yaml_job(file, list->entries[i].value, failure))
            return false;
    return true;
}

bool batch_file_parse(struct batch_file *file, const struct buffer *text, struct failure *failure)
{
    file->jobs = json_array();
    file->lines = json_array();
    return !text->size ||
           (is_json_lines(text) ? parse_json_lines : parse_yaml)(file, text, failure);
}

void batch_file_free(struct batch_file *file)
{
    json_decref(file->jobs);
    json_decref(file->lines);
}
