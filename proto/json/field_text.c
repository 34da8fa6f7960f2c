/* Text becomes the JSON value that it stands for, so that it is checked in one place. */
#include "field_json.h"

#include "bytes_json.h"
#include "quantity.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static json_t *bool_value(const char *text, struct failure *failure)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strcasecmp(text, words[i]) == 0)
            return json_boolean(i % 2);
    fail(failure, FAILURE_INVALID, "'%.80s' is not true or false", text);
    return NULL;
}

static json_t *integer_value(const struct field *field, const char *text, struct failure *failure)
{
    int64_t number;
    if (integer_parse(text, &number, failure))
        return json_integer(number);
    return field->choices ? message_to_json(text) : NULL;
}

static json_t *path_value(const char *text, struct failure *failure)
{
    if (*text == '/' || !*text)
        return text_to_json(text);
    AUTO_FREE char *here = getcwd(NULL, 0);
    if (!here) {
        fail_errno(failure, "cannot find the working directory");
        return NULL;
    }
    AUTO_FREE char *path = xasprintf("%s/%s", strcmp(here, "/") == 0 ? "" : here, text);
    return text_to_json(path);
}

static json_t *parsed_value(const char *text, struct failure *failure)
{
    json_error_t error;
    json_t *value = json_loads(text, JSON_MESSAGE_FLAGS, &error);
    if (!value)
        fail(failure, FAILURE_INVALID, "not JSON: %s", error.text);
    return value;
}

static json_t *grown_list(const struct field *field, const char *text, const void *record)
{
    json_t *list = field_to_json(field, record);
    struct failure ignored;
    int64_t id;
    if (field->type == FIELD_CHOICES || field->type == FIELD_NEEDS) {
        AUTO_FREE char *copy = xstrdup(text);
        char *rest = copy;
        for (const char *word; (word = strtok_r(rest, ", ", &rest));)
            json_array_append_new(list, text_to_json(word));
    } else if (field->type == FIELD_JOBS && integer_parse(text, &id, &ignored)) {
        json_array_append_new(list, json_integer(id));
    } else {
        json_array_append_new(list, text_to_json(text));
    }
    return list;
}

static json_t *text_value(const struct field *field, const char *text, const void *record,
                          struct failure *failure)
{
    switch (field->type) {
    case FIELD_BOOL:
        return bool_value(text, failure);
    case FIELD_INT:
        return integer_value(field, text, failure);
    case FIELD_PATH:
        return path_value(text, failure);
    case FIELD_JSON:
        return parsed_value(text, failure);
    case FIELD_CHOICES:
    case FIELD_LIST:
    case FIELD_ENV:
    case FIELD_NEEDS:
    case FIELD_JOBS:
        return grown_list(field, text, record);
    default:
        return field_storage(field) == STORED_NUMBER ? message_to_json(text) : text_to_json(text);
    }
}

bool field_from_text(const struct field_table *table, const struct field *field, const char *text,
                     void *record, struct failure *failure)
{
    json_auto_t *value = text_value(field, text, record, failure);
    return value && field_from_json(table, field, value, record, failure);
}
