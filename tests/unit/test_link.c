#include "link.h"
#include "unit.h"

#include <stdlib.h>
#include <string.h>

static char binary[] = {'a', '\0', '\xff', '\n'};

static struct buffer two_orders(void)
{
    struct buffer stream = {0};
    struct link_order input = {.kind = ORDER_INPUT,
                               .job = INT64_MAX,
                               .offset = 5,
                               .data = {binary, sizeof binary},
                               .end = true};
    link_put(&link_order_table, &input, &stream);
    link_put(&link_order_table, &(struct link_order){.kind = ORDER_WATCH, .seen = {-1, 9}},
             &stream);
    return stream;
}

START_TEST(orders_read_back)
{
    CLEANUP(buffer_free) struct buffer stream = two_orders();
    CLEANUP(link_order_free) struct link_order input = {0}, watch = {0}, none = {0};
    size_t at = 0;
    ck_assert_int_eq(link_take(&link_order_table, &stream, &at, &input), LINK_WHOLE);
    ck_assert_int_eq(input.kind, ORDER_INPUT);
    ck_assert_int_eq(input.job, INT64_MAX);
    ck_assert_uint_eq(input.data.size, sizeof binary);
    ck_assert_mem_eq(input.data.data, binary, sizeof binary);
    ck_assert(input.end);
    ck_assert_int_eq(link_take(&link_order_table, &stream, &at, &watch), LINK_WHOLE);
    ck_assert_int_eq(watch.seen[STREAM_STDOUT], -1);
    ck_assert_int_eq(watch.seen[STREAM_STDERR], 9);
    ck_assert_int_eq(link_take(&link_order_table, &stream, &at, &none), LINK_PARTIAL);
    ck_assert_uint_eq(at, stream.size);
}
END_TEST

START_TEST(a_frame_is_partial_until_its_last_byte)
{
    CLEANUP(buffer_free) struct buffer stream = two_orders();
    size_t whole = 0;
    ck_assert_int_eq(link_measure(stream.data, stream.size, &whole), LINK_WHOLE);
    for (size_t size = 0; size < whole; size++) {
        struct link_order order = {0};
        size_t at = 0;
        struct buffer start = {stream.data, size};
        ck_assert_int_eq(link_take(&link_order_table, &start, &at, &order), LINK_PARTIAL);
        ck_assert_uint_eq(at, 0);
        ck_assert_uint_eq(order.given, 0);
    }
}
END_TEST

START_TEST(an_impossible_length_is_refused_before_its_bytes_come)
{
    size_t size;
    ck_assert_int_eq(link_measure("\0\0\0\0", 4, &size), LINK_BROKEN);
    ck_assert_int_eq(link_measure("\1\0\0\4", 4, &size), LINK_BROKEN);
    ck_assert_int_eq(link_measure("\0\0\0\4", 4, &size), LINK_PARTIAL);
}
END_TEST

/* These bytes are what workers of this version say, also to every later daemon. */
START_TEST(the_wire_form_is_fixed)
{
    CLEANUP(buffer_free) struct buffer stream = {0};
    link_put(&link_report_table, &(struct link_report){.kind = REPORT_NOTE, .job = 7, .text = "hi"},
             &stream);
    ck_assert_uint_eq(stream.size, 12);
    ck_assert_mem_eq(stream.data, "\10\0\0\0\0\14\2\16\43\2hi", 12);
}
END_TEST

START_TEST(rows_of_a_later_version_are_passed_over)
{
    char frame[] = "\7\0\0\0\177\3new\2\16";
    struct link_report report = {0};
    size_t at = 0;
    struct buffer stream = {frame, sizeof frame - 1};
    ck_assert_int_eq(link_take(&link_report_table, &stream, &at, &report), LINK_WHOLE);
    ck_assert_int_eq(report.job, 7);
}
END_TEST

START_TEST(damage_never_reads_past_the_stream_or_leaves_a_record)
{
    srand(1);
    int refused = 0;
    for (int round = 0; round < 5000; round++) {
        CLEANUP(buffer_free) struct buffer stream = two_orders();
        stream.data[(size_t)rand() % stream.size] = (char)rand();
        size_t at = 0;
        struct link_order order = {0};
        enum link_status status;
        while ((status = link_take(&link_order_table, &stream, &at, &order)) == LINK_WHOLE)
            link_order_free(&order);
        ck_assert(at <= stream.size && order.given == 0 && !order.data.data);
        refused += status == LINK_BROKEN;
    }
    ck_assert_int_gt(refused, 0);
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_test(tests, orders_read_back);
    tcase_add_test(tests, a_frame_is_partial_until_its_last_byte);
    tcase_add_test(tests, an_impossible_length_is_refused_before_its_bytes_come);
    tcase_add_test(tests, the_wire_form_is_fixed);
    tcase_add_test(tests, rows_of_a_later_version_are_passed_over);
    tcase_add_test(tests, damage_never_reads_past_the_stream_or_leaves_a_record);
}
