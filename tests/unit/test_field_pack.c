#include "attempt.h"
#include "checks.h"
#include "job_spec.h"
#include "pool_settings.h"

#include <stdlib.h>

static const struct field_table *const tables[] = {&job_spec_table, &pool_settings_table,
                                                   &attempt_table};

static int64_t random_number(void)
{
    static const int64_t edges[] = {0, -1, 63, 64, INT64_MIN, INT64_MAX};
    if (random() % 2)
        return edges[(size_t)random() % COUNT_OF(edges)];
    return (random() - RAND_MAX / 2) * (INT64_C(1) << random() % 32);
}

static void append_random(struct buffer *bytes, int least)
{
    buffer_append(bytes, "", 0);
    for (long count = random() % 2 ? random() % 200 : 0; count > 0; count--)
        buffer_append(bytes, &(char){(char)(least + random() % (256 - least))}, 1);
}

/* False for a value that is never packed. */
static bool fill_member(const struct field *field, void *member)
{
    struct buffer text = {0};
    switch (field_storage(field)) {
    case STORED_BOOL:
        *(bool *)member = random() % 2;
        return true;
    case STORED_NUMBER:
        *(int64_t *)member = field->type == FIELD_CHOICE ? random() % 2 : random_number();
        return true;
    case STORED_TEXT:
        append_random(&text, 1);
        *(char **)member = text.data;
        return true;
    case STORED_BUFFER:
        append_random(member, 0);
        return true;
    default:
        return false;
    }
}

static void *random_record(const struct field_table *table)
{
    void *record = xcalloc(1, table->record_size);
    for (size_t row = 0; row < table->count; row++)
        if (random() % 2 &&
            fill_member(&table->fields[row], field_member(&table->fields[row], record)))
            field_give(record, row);
    return record;
}

static bool same_member(const struct field *field, const void *a, const void *b)
{
    const struct buffer *left = a, *right = b;
    switch (field_storage(field)) {
    case STORED_BOOL:
        return *(const bool *)a == *(const bool *)b;
    case STORED_NUMBER:
        return *(const int64_t *)a == *(const int64_t *)b;
    case STORED_TEXT:
        return strcmp(*(char *const *)a, *(char *const *)b) == 0;
    default:
        return left->size == right->size &&
               (!left->size || memcmp(left->data, right->data, left->size) == 0);
    }
}

static bool same_record(const struct field_table *table, const void *a, const void *b)
{
    for (size_t row = 0; row < table->count; row++) {
        const struct field *field = &table->fields[row];
        if (field_is_given(a, row) != field_is_given(b, row) ||
            (field_is_given(a, row) &&
             !same_member(field, field_member(field, a), field_member(field, b))))
            return false;
    }
    return true;
}

static struct buffer pack_random(const struct field_table *table, void **record)
{
    struct buffer packed = {0};
    *record = random_record(table);
    fields_pack(table, *record, &packed);
    return packed;
}

/* A reader with fewer rows stands for an earlier version of the program. */
START_TEST(a_record_survives_packing_as_far_as_the_reader_knows_it)
{
    srandom(1);
    for (int round = 0; round < 400; round++) {
        struct field_table reader = *tables[_i];
        reader.count -= round % 2 ? (size_t)random() % reader.count : 0;
        AUTO_FREE void *sent = NULL, *received = xcalloc(1, reader.record_size);
        CLEANUP(buffer_free) struct buffer packed = pack_random(tables[_i], &sent);
        ck_assert(fields_unpack(&reader, packed.data, packed.size, received));
        ck_assert_msg(same_record(&reader, sent, received), "round %d", round);
        fields_free(tables[_i], sent);
        fields_free(&reader, received);
    }
}
END_TEST

START_TEST(a_cut_record_never_passes_for_the_whole)
{
    const struct field_table *table = tables[_i];
    srandom(2);
    for (int round = 0; round < 400; round++) {
        AUTO_FREE void *sent = NULL, *received = xcalloc(1, table->record_size);
        CLEANUP(buffer_free) struct buffer packed = pack_random(table, &sent);
        if (packed.size) {
            size_t size = (size_t)random() % packed.size;
            AUTO_FREE char *cut = xmemdup(packed.data, size);
            ck_assert(!fields_unpack(table, cut, size, received) ||
                      !same_record(table, sent, received));
        }
        fields_free(table, sent);
        fields_free(table, received);
    }
}
END_TEST

START_TEST(the_stored_form_stays_as_it_is)
{
    struct pool_settings settings = {.core = 300, .queue = -1, .on_full = (char[]){"block"}};
    CLEANUP(buffer_free) struct buffer packed = {0};
    fields_pack(&pool_settings_table, &settings, &packed);
    ck_assert_str_eq(packed.data, "\x04\xd8\x04\x0c\x01\x0f\005block");
}
END_TEST

static const struct {
    const char *bytes;
    size_t size;
} damaged[] = {
    {"\x04\x02\x04\x02", 4},                                  /* a row twice */
    {"\x05\x01x", 3},                                         /* bytes for a number */
    {"\x0e\x02", 2},                                          /* a number for text */
    {"\x00\x7e", 2},                                          /* no such choice */
    {"\x0f\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01", 11},     /* a length past the end */
    {"\x04\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\x01", 12}, /* an endless number */
};

START_TEST(damage_is_refused)
{
    CLEANUP(pool_settings_free) struct pool_settings settings = {0};
    ck_assert(!fields_unpack(&pool_settings_table, damaged[_i].bytes, damaged[_i].size, &settings));
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_record_survives_packing_as_far_as_the_reader_knows_it, 0,
                        COUNT_OF(tables));
    tcase_add_loop_test(tests, a_cut_record_never_passes_for_the_whole, 0, COUNT_OF(tables));
    tcase_add_test(tests, the_stored_form_stays_as_it_is);
    tcase_add_loop_test(tests, damage_is_refused, 0, COUNT_OF(damaged));
}
