#include "field.h"

#include "tpool_limits.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum field_storage field_storage(const struct field *field)
{
    switch (field->type) {
    case FIELD_BOOL:
        return STORED_BOOL;
    case FIELD_INT:
    case FIELD_DURATION:
    case FIELD_TIME:
    case FIELD_SIZE:
    case FIELD_DECIMAL:
    case FIELD_CHOICE:
    case FIELD_CHOICES:
        return STORED_NUMBER;
    case FIELD_TEXT:
    case FIELD_NAME:
    case FIELD_PATH:
    case FIELD_JSON:
        return STORED_TEXT;
    case FIELD_BYTES:
    case FIELD_LIST:
    case FIELD_ENV:
    case FIELD_NEEDS:
        return STORED_BUFFER;
    case FIELD_IDS:
        return STORED_IDS;
    case FIELD_JOBS:
        return STORED_JOBS;
    case FIELD_NESTED:
        break;
    }
    return STORED_BORROWED;
}

const char *field_name(const struct field *field, enum field_naming naming)
{
    if (naming == NAMING_PROTOCOL)
        return field->name;
    if (!field->help)
        return NULL;
    return field->flag ? field->flag : field->name;
}

static int folded(char letter, bool fold_case)
{
    if (letter == '-')
        return '_';
    return fold_case ? tolower((unsigned char)letter) : letter;
}

static bool same_name(const char *a, const char *b, bool fold_case)
{
    for (; folded(*a, fold_case) == folded(*b, fold_case); a++, b++)
        if (!*a)
            return true;
    return false;
}

const struct field *field_find(const struct field_table *table, const char *name,
                               enum field_naming naming)
{
    for (size_t row = 0; row < table->count; row++) {
        const char *own = field_name(&table->fields[row], naming);
        if (own && same_name(own, name, naming == NAMING_USER))
            return &table->fields[row];
    }
    return NULL;
}

size_t name_distance(const char *a, const char *b)
{
    size_t a_length = strnlen(a, LIMIT_NAME_BYTES), b_length = strnlen(b, LIMIT_NAME_BYTES);
    size_t costs[LIMIT_NAME_BYTES + 1];
    for (size_t j = 0; j <= b_length; j++)
        costs[j] = j;
    for (size_t i = 0; i < a_length; i++) {
        size_t diagonal = costs[0]++;
        for (size_t j = 0; j < b_length; j++) {
            size_t replaced = diagonal + (folded(a[i], true) != folded(b[j], true));
            diagonal = costs[j + 1];
            costs[j + 1] = MIN(replaced, MIN(costs[j], diagonal) + 1);
        }
    }
    return costs[b_length];
}

bool field_fail_unknown(const struct field_table *const *tables, const char *noun, const char *name,
                        enum field_naming naming, struct failure *failure)
{
    char nearest[LIMIT_NAME_BYTES] = "";
    size_t least = SIZE_MAX;
    for (; *tables; tables++) {
        for (size_t row = 0; row < (*tables)->count; row++) {
            const char *own = field_name(&(*tables)->fields[row], naming);
            size_t distance = own ? name_distance(own, name) : SIZE_MAX;
            if (distance < least) {
                least = distance;
                snprintf(nearest, sizeof nearest, "%s", own);
            }
        }
    }
    if (!*nearest)
        return fail(failure, FAILURE_INVALID, "unknown %s '%.80s'", noun, name);
    for (char *at = nearest; naming == NAMING_USER && (at = strchr(at, '_'));)
        *at = '-';
    return fail(failure, FAILURE_INVALID, "unknown %s '%.80s'; the nearest is '%s'", noun, name,
                nearest);
}

static void copy_ids(struct id_set *to, const struct id_set *from)
{
    for (size_t i = 0; i < from->count; i++)
        id_set_append(to, from->ranges[i]);
}

static void copy_member(const struct field *field, void *to, const void *from)
{
    switch (field_storage(field)) {
    case STORED_BOOL:
        *(bool *)to = *(const bool *)from;
        break;
    case STORED_NUMBER:
        *(int64_t *)to = *(const int64_t *)from;
        break;
    case STORED_TEXT:
        *(char **)to = xstrdup(*(char *const *)from);
        break;
    case STORED_BUFFER: {
        const struct buffer *buffer = from;
        buffer_append(to, buffer->data, buffer->size);
        break;
    }
    case STORED_IDS:
        copy_ids(to, from);
        break;
    case STORED_JOBS: {
        struct job_references *copy = to;
        const struct job_references *jobs = from;
        copy_ids(&copy->ids, &jobs->ids);
        buffer_append(&copy->names, jobs->names.data, jobs->names.size);
        break;
    }
    case STORED_BORROWED:
        *(void **)to = *(void *const *)from;
        break;
    }
}

void fields_fill(const struct field_table *table, void *to, const void *from)
{
    for (size_t row = 0; row < table->count; row++) {
        if (!field_is_given(from, row) || field_is_given(to, row))
            continue;
        const struct field *field = &table->fields[row];
        copy_member(field, field_member(field, to), field_member(field, from));
        field_give(to, row);
    }
}

void field_clear(const struct field_table *table, void *record, size_t row)
{
    void *member = field_member(&table->fields[row], record);
    *(uint64_t *)record &= ~(UINT64_C(1) << row);
    switch (field_storage(&table->fields[row])) {
    case STORED_BOOL:
        *(bool *)member = false;
        break;
    case STORED_NUMBER:
        *(int64_t *)member = 0;
        break;
    case STORED_TEXT:
        free(*(char **)member);
        *(char **)member = NULL;
        break;
    case STORED_BUFFER:
        buffer_free(member);
        break;
    case STORED_IDS:
        id_set_free(member);
        break;
    case STORED_JOBS:
        id_set_free(&((struct job_references *)member)->ids);
        buffer_free(&((struct job_references *)member)->names);
        break;
    case STORED_BORROWED:
        *(void **)member = NULL;
        break;
    }
}

void fields_free(const struct field_table *table, void *record)
{
    for (size_t row = 0; row < table->count; row++)
        field_clear(table, record, row);
}
