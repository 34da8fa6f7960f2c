/* Lines of NAME=VALUE, read as flags are. What is taken can be stored and sent, and settings that
 * resolve make a pool. */
#include "field_json.h"
#include "fuzz.h"
#include "pool_settings.h"

static bool take_flags(const struct field_table *table, char *text, void *record)
{
    for (char *value; (value = strsep(&text, "\n"));) {
        const struct field *field = field_find(table, strsep(&value, "="), NAMING_USER);
        struct failure failure = {0};
        if (field && value && !field_from_text(table, field, value, record, &failure)) {
            check_explains(&failure);
            return false;
        }
    }
    return true;
}

static void check_resolves(const struct pool_settings *given)
{
    CLEANUP(pool_settings_free) struct pool_settings resolved = {0};
    struct failure failure = {0};
    if (pool_settings_resolve(given, 4, &resolved, &failure))
        assert(resolved.core >= 0 && resolved.max >= resolved.core && resolved.max > 0);
    else
        check_explains(&failure);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct field_table *table = take_table(&data, &size);
    AUTO_FREE char *text = xmemdup(data, size);
    AUTO_FREE void *record = xcalloc(1, table->record_size);
    if (take_flags(table, text, record)) {
        check_packs(table, record);
        json_auto_t *sent = json_object();
        fields_to_json(table, record, 0, sent);
        assert(json_object_size(sent) == (size_t)__builtin_popcountll(*(uint64_t *)record));
        if (table == &pool_settings_table)
            check_resolves(record);
    }
    fields_free(table, record);
    return 0;
}
