/* JOBS as typed: sorting and joining keeps just the ids named, and they read back as written. */
#include "fuzz.h"
#include "selection.h"

static bool names(const struct id_set *ids, int64_t id)
{
    for (size_t i = 0; i < ids->count; i++)
        if (ids->ranges[i].first <= id && id <= ids->ranges[i].last)
            return true;
    return false;
}

static void check(const struct id_set *typed)
{
    struct selector again = {0};
    AUTO_FREE char *text = ids_to_text(typed, typed->count);
    assert(selection_parse(text, &again) && again.ids.count == typed->count);
    id_set_normalize(&again.ids);
    for (size_t i = 0; i < typed->count; i++) {
        struct id_range range = typed->ranges[i];
        assert(id_set_has(&again.ids, range.first) && id_set_has(&again.ids, range.last));
        assert(id_set_has(&again.ids, range.first - 1) == names(typed, range.first - 1));
        assert(id_set_has(&again.ids, range.last + 1) == names(typed, range.last + 1));
    }
    assert(id_set_size(&again.ids) > 0);
    id_set_free(&again.ids);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = xmemdup(data, size);
    struct selector selector = {0};
    if (selection_parse(text, &selector) && !selector.last)
        check(&selector.ids);
    id_set_free(&selector.ids);
    return 0;
}
