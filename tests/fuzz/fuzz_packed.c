/* Any bytes that unpack can be shown and stored again. */
#include "field_json.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct field_table *table = take_table(&data, &size);
    AUTO_FREE void *record = xcalloc(1, table->record_size);
    if (fields_unpack(table, data, size, record)) {
        check_packs(table, record);
        json_auto_t *shown = json_object();
        fields_to_json(table, record, 0, shown);
    }
    fields_free(table, record);
    return 0;
}
