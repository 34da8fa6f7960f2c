#include "field_json.h"

#include "bytes_json.h"
#include "clock.h"
#include "instant.h"
#include "need.h"
#include "strlist.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

static bool expected(const char *what, struct failure *failure)
{
    return fail(failure, FAILURE_INVALID, "expected %s", what);
}

/* The string's text, or NULL for any other value and for one that a NUL would cut short. */
static const char *plain_string(const json_t *value)
{
    const char *text = json_string_value(value);
    return text && strlen(text) == json_string_length(value) ? text : NULL;
}

static bool read_integer(const json_t *value, int64_t *number, struct failure *failure)
{
    double real = json_real_value(value);
    if (json_is_integer(value))
        *number = json_integer_value(value);
    else if (json_is_real(value) && real > -0x1p53 && real < 0x1p53 &&
             real == (double)(int64_t)real)
        *number = (int64_t)real;
    else
        return expected("a whole number", failure);
    return true;
}

static bool read_seconds(const json_t *value, int64_t most, int64_t *microseconds,
                         struct failure *failure)
{
    double scaled = json_number_value(value) * (double)SECOND;
    if (!json_is_number(value))
        return expected("seconds as a number, or text", failure);
    if (scaled < 0 || scaled > (double)most)
        return fail(failure, FAILURE_INVALID, scaled < 0 ? "must not be negative" : "is too large");
    *microseconds = (int64_t)(scaled + 0.5); // NOLINT(bugprone-incorrect-roundings): never negative
    return true;
}

static bool read_decimal(const json_t *value, int64_t *millionths, struct failure *failure)
{
    const char *text = plain_string(value);
    double number = json_number_value(value);
    if (text ? !decimal_parse(text, &number, failure) : !json_is_number(value))
        return text ? false : expected("a number", failure);
    if (number < 0 || number > 1e6)
        return fail(failure, FAILURE_INVALID, number < 0 ? "must not be negative" : "is too large");
    /* 0 often means none, which a small number must not become. */
    *millionths = MAX((int64_t)(number * 2 * DECIMAL_ONE + 1) / 2, number > 0);
    return true;
}

static bool read_choice(const struct field *field, const json_t *value, int64_t *index,
                        struct failure *failure)
{
    const char *text = plain_string(value);
    char valid[256] = "";
    size_t length = 0;
    for (*index = 0; field->choices[*index]; ++*index) {
        if (text && name_distance(text, field->choices[*index]) == 0)
            return true;
        length += (size_t)snprintf(valid + length, sizeof valid - length, "%s%s",
                                   *index ? ", " : "", field->choices[*index]);
    }
    if (text)
        return fail(failure, FAILURE_INVALID, "'%.80s' is not one of %s", text, valid);
    return fail(failure, FAILURE_INVALID, "expected one of %s", valid);
}

static bool read_choices(const struct field *field, const json_t *value, int64_t *mask,
                         struct failure *failure)
{
    size_t count = json_is_array(value) ? json_array_size(value) : 1;
    for (size_t i = 0; i < count; i++) {
        int64_t index;
        if (!read_choice(field, json_is_array(value) ? json_array_get(value, i) : value, &index,
                         failure))
            return false;
        *mask |= INT64_C(1) << index;
    }
    return count > 0 || expected("at least one", failure);
}

static bool check_range(const struct field *field, int64_t number, struct failure *failure)
{
    if (number < field->min && field->type == FIELD_DURATION)
        return fail(failure, FAILURE_INVALID, "must be above 0");
    if (number < field->min)
        return fail(failure, FAILURE_INVALID, "must be at least %" PRId64, field->min);
    if (field->max && number > field->max)
        return fail(failure, FAILURE_INVALID, "must be at most %" PRId64, field->max);
    return true;
}

static bool read_quantity(const struct field *field, const json_t *value, int64_t *number,
                          struct failure *failure)
{
    const char *text = plain_string(value);
    if (field->type == FIELD_DURATION)
        return text ? duration_parse(text, number, failure)
                    : read_seconds(value, DURATION_MAX, number, failure);
    if (field->type == FIELD_TIME)
        return text ? instant_parse(text, clock_wall(), number, failure)
                    : read_seconds(value, 100 * DURATION_MAX, number, failure);
    if (field->type == FIELD_DECIMAL)
        return read_decimal(value, number, failure);
    if (field->type == FIELD_SIZE && text)
        return size_parse(text, number, failure);
    return read_integer(value, number, failure);
}

static bool read_number(const struct field *field, const json_t *value, int64_t *number,
                        struct failure *failure)
{
    if (field->type == FIELD_CHOICE)
        return read_choice(field, value, number, failure);
    if (field->type == FIELD_CHOICES)
        return read_choices(field, value, number, failure);
    if (field->choices && plain_string(value)) {
        *number = -1;
        return name_distance(plain_string(value), field->choices[0]) == 0 ||
               fail(failure, FAILURE_INVALID, "expected a whole number or '%s'", field->choices[0]);
    }
    return read_quantity(field, value, number, failure) && check_range(field, *number, failure);
}

static bool read_bytes(const json_t *value, struct buffer *out, struct failure *failure)
{
    return bytes_from_json(value, out) || expected("a string, or {\"base64\":\"...\"}", failure);
}

/* Appends the value and a NUL. */
static bool read_item(const json_t *value, struct buffer *list, struct failure *failure)
{
    size_t start = list->size;
    if (!read_bytes(value, list, failure))
        return false;
    if (strlen(list->data + start) != list->size - start)
        return fail(failure, FAILURE_INVALID, "cannot hold a NUL byte");
    buffer_append(list, "", 1);
    return true;
}

static bool read_text(const struct field *field, const json_t *value, char **text,
                      struct failure *failure)
{
    if (field->type == FIELD_JSON) {
        *text = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);
        if (!*text)
            out_of_memory();
        return true;
    }
    struct buffer bytes = {0};
    bool ok = read_item(value, &bytes, failure);
    *text = bytes.data;
    if (!ok)
        return false;
    if (field->type == FIELD_NAME)
        return name_check(*text, failure);
    if (field->type == FIELD_PATH && **text != '/')
        return fail(failure, FAILURE_INVALID, "'%.200s' is not an absolute path", *text);
    return check_range(field, (int64_t)bytes.size - 1, failure) ||
           fail_within(failure, "its length");
}

/* {"K":"V"} for an environment, {"NAME":N} for needs. */
static bool read_pairs(const struct field *field, json_t *object, struct buffer *list,
                       struct failure *failure)
{
    const char *key;
    json_t *value;
    json_object_foreach(object, key, value) {
        if (!*key || strchr(key, '='))
            return fail(failure, FAILURE_INVALID, "'%.80s' is not a name", key);
        buffer_append(list, key, strlen(key));
        buffer_append(list, "=", 1);
        int64_t count = 0;
        if (field->type == FIELD_ENV ? !read_item(value, list, failure)
                                     : !read_integer(value, &count, failure))
            return fail_within(failure, "%s", key);
        if (field->type == FIELD_NEEDS) {
            char digits[24];
            snprintf(digits, sizeof digits, "%" PRId64, count);
            strlist_add(list, digits);
        }
    }
    return true;
}

static bool check_items(const struct field *field, const struct buffer *list,
                        struct failure *failure)
{
    STRLIST_FOREACH(item, list) {
        struct need need;
        if (field->type == FIELD_NEEDS && !need_parse(item, &need, failure))
            return false;
        /* A whole environment is passed on as it is; only what people write is held to the form. */
        if (field->type == FIELD_ENV && field->help && (*item == '=' || !strchr(item, '=')))
            return fail(failure, FAILURE_INVALID, "'%.80s' is not of the form K=V", item);
    }
    return true;
}

static bool read_list(const struct field *field, json_t *value, struct buffer *list,
                      struct failure *failure)
{
    if (json_is_array(value)) {
        for (size_t i = 0; i < json_array_size(value); i++)
            if (!read_item(json_array_get(value, i), list, failure))
                return fail_within(failure, "item %zu", i + 1);
    } else if (field->type != FIELD_LIST && json_is_object(value)) {
        if (!read_pairs(field, value, list, failure))
            return false;
    } else if (field->type != FIELD_NEEDS || !json_is_string(value)) {
        return expected(field->type == FIELD_LIST ? "a list" : "a list or an object", failure);
    } else if (!read_item(value, list, failure)) {
        return false;
    }
    return check_items(field, list, failure);
}

static bool read_id(const json_t *value, int64_t *id, struct failure *failure)
{
    return read_integer(value, id, failure) &&
           ((*id >= 1 && *id < INT64_C(1) << 53) ||
            fail(failure, FAILURE_INVALID, "%" PRId64 " is not a job id", *id));
}

static bool read_ids(const json_t *value, struct id_set *ids, struct failure *failure)
{
    if (!json_is_array(value))
        return expected("a list of ids and [first,last] pairs", failure);
    for (size_t i = 0; i < json_array_size(value); i++) {
        const json_t *item = json_array_get(value, i);
        struct id_range range = {.named = json_array_size(item) != 2};
        if (!read_id(range.named ? item : json_array_get(item, 0), &range.first, failure) ||
            !read_id(range.named ? item : json_array_get(item, 1), &range.last, failure))
            return false;
        if (range.last < range.first)
            return fail(failure, FAILURE_INVALID,
                        "the range %" PRId64 "-%" PRId64 " runs backwards", range.first,
                        range.last);
        id_set_append(ids, range);
    }
    return true;
}

static bool read_jobs(const json_t *value, struct job_references *jobs, struct failure *failure)
{
    size_t count = json_is_array(value) ? json_array_size(value) : 1;
    if (count > LIMIT_DEPENDENCIES)
        return fail(failure, FAILURE_LIMIT, "a job may have %d dependencies at most",
                    LIMIT_DEPENDENCIES);
    for (size_t i = 0; i < count; i++) {
        const json_t *item = json_is_array(value) ? json_array_get(value, i) : value;
        int64_t id = 0;
        if (json_is_number(item) ? !read_id(item, &id, failure)
                                 : !read_item(item, &jobs->names, failure))
            return false;
        if (id)
            id_set_add(&jobs->ids, id);
    }
    return true;
}

static bool read_member(const struct field *field, json_t *value, void *member,
                        struct failure *failure)
{
    switch (field_storage(field)) {
    case STORED_BOOL:
        *(bool *)member = json_is_true(value);
        return json_is_boolean(value) || expected("true or false", failure);
    case STORED_NUMBER:
        return read_number(field, value, member, failure);
    case STORED_TEXT:
        return read_text(field, value, member, failure);
    case STORED_BUFFER:
        return field->type == FIELD_BYTES ? read_bytes(value, member, failure)
                                          : read_list(field, value, member, failure);
    case STORED_IDS:
        return read_ids(value, member, failure);
    case STORED_JOBS:
        return read_jobs(value, member, failure);
    case STORED_BORROWED:
        break;
    }
    *(json_t **)member = value;
    return true;
}

bool field_from_json(const struct field_table *table, const struct field *field, json_t *value,
                     void *record, struct failure *failure)
{
    size_t row = (size_t)(field - table->fields);
    field_clear(table, record, row);
    if (json_is_null(value))
        return true;
    field_give(record, row);
    return read_member(field, value, field_member(field, record), failure);
}

static bool take_member(const struct field_table *const *tables, void *const *records,
                        const char *key, json_t *value, struct failure *failure)
{
    for (size_t i = 0; tables[i]; i++) {
        const struct field *field = field_find(tables[i], key, NAMING_PROTOCOL);
        if (!field)
            continue;
        if (field_is_given(records[i], (size_t)(field - tables[i]->fields)))
            return fail(failure, FAILURE_INVALID, "'%s' is given twice", field->name);
        return field_from_json(tables[i], field, value, records[i], failure) ||
               fail_within(failure, "%s", key);
    }
    return field_fail_unknown(tables, "field", key, NAMING_PROTOCOL, failure);
}

bool fields_from_json(const struct field_table *const *tables, void *const *records, json_t *object,
                      struct failure *failure)
{
    const char *key;
    json_t *value;
    if (object && !json_is_object(object))
        return expected("an object", failure);
    json_object_foreach(object, key, value)
        if (!take_member(tables, records, key, value, failure))
            return false;
    for (size_t i = 0; tables[i]; i++)
        for (size_t row = 0; row < tables[i]->count; row++)
            if (tables[i]->fields[row].required && !field_is_given(records[i], row))
                return fail(failure, FAILURE_INVALID, "'%s' is missing",
                            tables[i]->fields[row].name);
    return true;
}
