#include "field_json.h"

#include "bytes_json.h"
#include "quantity.h"
#include "strlist.h"

json_t *seconds_to_json(int64_t microseconds)
{
    if (microseconds % SECOND == 0)
        return json_integer(microseconds / SECOND);
    return json_real((double)microseconds / (double)SECOND);
}

json_t *id_set_to_json(const struct id_set *set)
{
    json_t *list = json_array();
    for (size_t i = 0; i < set->count; i++) {
        json_int_t first = set->ranges[i].first, last = set->ranges[i].last;
        json_array_append_new(list,
                              first == last ? json_integer(first) : json_pack("[II]", first, last));
    }
    return list;
}

json_t *strlist_to_json(const struct buffer *list)
{
    json_t *items = json_array();
    STRLIST_FOREACH(item, list)
        json_array_append_new(items, text_to_json(item));
    return items;
}

static json_t *jobs_to_json(const struct job_references *jobs)
{
    json_t *items = strlist_to_json(&jobs->names);
    for (size_t i = 0; i < jobs->ids.count; i++)
        for (int64_t id = jobs->ids.ranges[i].first; id <= jobs->ids.ranges[i].last; id++)
            json_array_append_new(items, json_integer(id));
    return items;
}

static json_t *number_to_json(const struct field *field, int64_t number)
{
    /* All three count millionths. */
    if (field->type == FIELD_DURATION || field->type == FIELD_TIME || field->type == FIELD_DECIMAL)
        return seconds_to_json(number);
    if (field->type == FIELD_CHOICE)
        return json_string(field->choices[number]);
    if (field->type != FIELD_CHOICES)
        return field->choices && number == -1 ? json_string(field->choices[0])
                                              : json_integer(number);
    json_t *words = json_array();
    for (int index = 0; field->choices[index]; index++)
        if (number >> index & 1)
            json_array_append_new(words, json_string(field->choices[index]));
    return words;
}

json_t *field_to_json(const struct field *field, const void *record)
{
    const void *member = field_member(field, record);
    switch (field_storage(field)) {
    case STORED_BOOL:
        return json_boolean(*(const bool *)member);
    case STORED_NUMBER:
        return number_to_json(field, *(const int64_t *)member);
    case STORED_TEXT: {
        const char *text = *(char *const *)member;
        return field->type == FIELD_JSON ? json_loads(text, JSON_MESSAGE_FLAGS, NULL)
                                         : text_to_json(text);
    }
    case STORED_BUFFER: {
        const struct buffer *buffer = member;
        return field->type == FIELD_BYTES ? bytes_to_json(buffer->data, buffer->size)
                                          : strlist_to_json(buffer);
    }
    case STORED_IDS:
        return id_set_to_json(member);
    case STORED_JOBS:
        return jobs_to_json(member);
    case STORED_BORROWED:
        break;
    }
    return json_incref(*(json_t *const *)member);
}

void fields_to_json(const struct field_table *table, const void *record, uint64_t hidden,
                    json_t *object)
{
    for (size_t row = 0; row < table->count; row++)
        if (field_is_given(record, row) && !(hidden >> row & 1))
            json_object_set_new_nocheck(object, table->fields[row].name,
                                        field_to_json(&table->fields[row], record));
}
