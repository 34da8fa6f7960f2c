/* A whole frame can be passed on; short of its last byte it is partial, and nothing is taken. */
#include "fuzz.h"
#include "link.h"

static void check_frame(const struct field_table *table, const void *record)
{
    CLEANUP(buffer_free) struct buffer frame = {0};
    AUTO_FREE void *copy = xcalloc(1, table->record_size);
    size_t at = 0;
    link_put(table, record, &frame);
    /* All of its rows were unknown. */
    if (frame.size == LINK_LENGTH_BYTES)
        return;
    frame.size--;
    assert(link_take(table, &frame, &at, copy) == LINK_PARTIAL && at == 0);
    frame.size++;
    assert(link_take(table, &frame, &at, copy) == LINK_WHOLE && at == frame.size);
    check_packs(table, copy);
    fields_free(table, copy);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct field_table *table =
        take_byte(&data, &size) & 1 ? &link_report_table : &link_order_table;
    struct buffer stream = {.data = (char *)data, .size = size};
    AUTO_FREE void *record = xcalloc(1, table->record_size);
    for (size_t at = 0; link_take(table, &stream, &at, record) == LINK_WHOLE;) {
        assert(at <= size);
        check_frame(table, record);
        fields_free(table, record);
    }
    return 0;
}
