#include "field_yaml.h"

#include "field_json.h"
#include "quantity.h"

#include <string.h>

/* Unquoted text is a number or a truth where JSON would read it as one. */
static json_t *scalar_to_json(const struct yaml_value *value)
{
    if (yaml_value_is_null(value))
        return json_null();
    if (!value->plain)
        return json_string_nocheck(value->text);
    if (strcasecmp(value->text, "true") == 0 || strcasecmp(value->text, "false") == 0)
        return json_boolean(strcasecmp(value->text, "true") == 0);
    json_auto_t *number = json_loads(value->text, JSON_DECODE_ANY, NULL);
    return json_is_number(number) ? json_incref(number) : json_string_nocheck(value->text);
}

static json_t *value_to_json(const struct yaml_value *value)
{
    if (value->kind == YAML_TEXT)
        return scalar_to_json(value);
    json_t *json = value->kind == YAML_MAP ? json_object() : json_array();
    for (size_t i = 0; i < value->count; i++) {
        const struct yaml_entry *entry = &value->entries[i];
        if (entry->key)
            json_object_set_new_nocheck(json, entry->key->text, value_to_json(entry->value));
        else
            json_array_append_new(json, value_to_json(entry->value));
    }
    return json;
}

static json_t *item_to_json(const struct field *field, const struct yaml_entry *entry)
{
    const struct yaml_value *item = entry->value;
    bool counts = field->type == FIELD_JOBS || field->type == FIELD_IDS ||
                  (field->type == FIELD_NEEDS && entry->key);
    struct failure ignored;
    int64_t number;
    /* Quotes tell a job named "7" from job 7. */
    if (counts && (item->plain || entry->key) && integer_parse(item->text, &number, &ignored))
        return json_integer(number);
    return json_string_nocheck(item->text);
}

static bool takes_many(const struct field *field, const struct yaml_value *value)
{
    if (field->type == FIELD_ENV || field->type == FIELD_NEEDS)
        return true;
    return value->kind != YAML_MAP && (field->type == FIELD_LIST || field->type == FIELD_CHOICES ||
                                       field->type == FIELD_JOBS || field->type == FIELD_IDS);
}

static bool fail_not_text(const struct yaml_value *value, struct failure *failure)
{
    return fail(failure, FAILURE_INVALID, "expected one value, not a %s; if it is text, quote it",
                value->kind == YAML_MAP ? "map" : "list");
}

static bool read_many(const struct field_table *table, const struct field *field,
                      const struct yaml_value *value, void *record, struct failure *failure)
{
    json_auto_t *json = value->kind == YAML_MAP ? json_object() : json_array();
    if (value->kind == YAML_TEXT)
        json_array_append_new(json, item_to_json(field, &(struct yaml_entry){.value = value}));
    for (size_t i = 0; i < value->count; i++) {
        const struct yaml_entry *entry = &value->entries[i];
        if (entry->value->kind != YAML_TEXT)
            return fail_not_text(entry->value, failure) || fail_within(failure, "item %zu", i + 1);
        if (entry->key)
            json_object_set_new_nocheck(json, entry->key->text, item_to_json(field, entry));
        else
            json_array_append_new(json, item_to_json(field, entry));
    }
    return field_from_json(table, field, json, record, failure);
}

bool field_from_yaml(const struct field_table *table, const struct field *field,
                     const struct yaml_value *value, void *record, struct failure *failure)
{
    if (field->type == FIELD_JSON || yaml_value_is_null(value)) {
        json_auto_t *json = value_to_json(value);
        return field_from_json(table, field, json, record, failure);
    }
    if (value->kind == YAML_TEXT && field->type != FIELD_JOBS)
        return field_from_text(table, field, value->text, record, failure);
    if (!takes_many(field, value))
        return fail_not_text(value, failure);
    return read_many(table, field, value, record, failure);
}

const struct yaml_entry *field_yaml_entry(const struct field_table *table,
                                          const struct field *field, const struct yaml_value *map)
{
    for (size_t i = 0; map && i < map->count; i++)
        if (field && field_find(table, map->entries[i].key->text, NAMING_USER) == field)
            return &map->entries[i];
    return NULL;
}

static bool take_field(const struct field_table *table, const struct field *field,
                       const struct yaml_value *map, const struct yaml_entry *entry, void *record,
                       struct failure *failure)
{
    const struct yaml_entry *first = field_yaml_entry(table, field, map);
    if (first && first != entry)
        return entry->merged || fail(failure, FAILURE_INVALID, "is given twice, first on line %zu",
                                     first->key->line);
    if (field->type != FIELD_NESTED)
        return field_from_yaml(table, field, entry->value, record, failure);
    if (!yaml_value_is_null(entry->value)) {
        *(const struct yaml_entry **)field_member(field, record) = entry;
        field_give(record, (size_t)(field - table->fields));
    }
    return true;
}

static bool take_entry(const struct field_table *const *tables, void *const *records,
                       const struct yaml_value *map, const struct yaml_entry *entry,
                       struct failure *failure)
{
    for (size_t i = 0; tables[i]; i++) {
        const struct field *field = field_find(tables[i], entry->key->text, NAMING_USER);
        if (field)
            return take_field(tables[i], field, map, entry, records[i], failure) ||
                   yaml_fail_at_key(entry, failure);
    }
    if (strchr(entry->key->text, ':'))
        fail(failure, FAILURE_INVALID, "unknown key '%.80s'; put a space after the ':'",
             entry->key->text);
    else
        field_fail_unknown(tables, "key", entry->key->text, NAMING_USER, failure);
    return yaml_fail_at(entry->key, failure);
}

static bool check_map(const struct yaml_value *value, struct failure *failure)
{
    if (yaml_value_is_null(value) || value->kind == YAML_MAP)
        return true;
    if (value->kind == YAML_LIST)
        return fail(failure, FAILURE_INVALID, "expected 'key: value' lines, not a list");
    return fail(failure, FAILURE_INVALID, "expected 'key: value' lines, not '%.80s'", value->text);
}

bool yaml_expect_map(const struct yaml_entry *entry, struct failure *failure)
{
    return !entry || check_map(entry->value, failure) || yaml_fail_at_key(entry, failure);
}

bool fields_from_yaml(const struct field_table *const *tables, void *const *records,
                      const struct yaml_value *map, struct failure *failure)
{
    if (!check_map(map, failure))
        return yaml_fail_at(map, failure);
    for (size_t i = 0; map && i < map->count; i++)
        if (!take_entry(tables, records, map, &map->entries[i], failure))
            return false;
    for (size_t i = 0; tables[i]; i++) {
        for (size_t row = 0; row < tables[i]->count; row++) {
            const struct field *field = &tables[i]->fields[row];
            if (field->required && !field_is_given(records[i], row)) {
                fail(failure, FAILURE_INVALID, "'%s' is missing", field_name(field, NAMING_USER));
                return map && yaml_fail_at(map, failure);
            }
        }
    }
    return true;
}
