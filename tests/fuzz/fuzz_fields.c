/* What is taken from JSON can be stored, and shown in a form that is taken again and is the same.
 */
#include "bytes_json.h"
#include "field_json.h"
#include "fuzz.h"

static json_t *read_and_show(const struct field_table *table, json_t *object)
{
    AUTO_FREE void *record = xcalloc(1, table->record_size);
    struct failure failure = {0};
    json_t *shown = NULL;
    if (fields_from_json((const struct field_table *[]){table, NULL}, &record, object, &failure)) {
        check_packs(table, record);
        shown = json_object();
        fields_to_json(table, record, 0, shown);
    } else {
        check_explains(&failure);
    }
    fields_free(table, record);
    return shown;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct field_table *table = take_table(&data, &size);
    json_auto_t *object = json_loadb((const char *)data, size, JSON_MESSAGE_FLAGS, NULL);
    /* The first pass may round a time and put dependencies in order. */
    json_auto_t *first = object ? read_and_show(table, object) : NULL;
    if (!first)
        return 0;
    json_auto_t *second = read_and_show(table, first);
    assert(second && json_object_size(second) == json_object_size(first));
    const char *key;
    json_t *value;
    json_object_foreach(first, key, value) {
        enum field_type type = field_find(table, key, NAMING_PROTOCOL)->type;
        assert(type == FIELD_JOBS || type == FIELD_TIME ||
               json_equal(value, json_object_get(second, key)));
    }
    return 0;
}
