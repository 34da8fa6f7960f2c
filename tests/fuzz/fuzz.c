#include "fuzz.h"

#include "attempt.h"
#include "job_spec.h"
#include "pool_settings.h"
#include "selector.h"

uint8_t take_byte(const uint8_t **data, size_t *size)
{
    if (*size == 0)
        return 0;
    (*size)--;
    return *(*data)++;
}

const struct field_table *take_table(const uint8_t **data, size_t *size)
{
    static const struct field_table *const tables[] = {&job_spec_table, &pool_settings_table,
                                                       &selector_table, &attempt_table};
    return tables[take_byte(data, size) % COUNT_OF(tables)];
}

bool same_bytes(const struct buffer *a, const struct buffer *b)
{
    return a->size == b->size && (a->size == 0 || memcmp(a->data, b->data, a->size) == 0);
}

void check_packs(const struct field_table *table, const void *record)
{
    CLEANUP(buffer_free) struct buffer packed = {0}, again = {0};
    AUTO_FREE void *copy = xcalloc(1, table->record_size);
    fields_pack(table, record, &packed);
    assert(fields_unpack(table, packed.data, packed.size, copy));
    fields_pack(table, copy, &again);
    assert(same_bytes(&packed, &again));
    fields_free(table, copy);
}

void check_explains(const struct failure *failure)
{
    assert(failure->kind && failure->message[0]);
}
