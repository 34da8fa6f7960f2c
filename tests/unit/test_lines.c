#include "lines.h"

#include "unit.h"
#include "xalloc.h"

#include <stdlib.h>
#include <string.h>

#define TOKEN "0123abcd"

static void feed(struct line_reader *reader, const char *data, size_t size)
{
    buffer_append(&reader->raw, data, size);
    lines_take(reader);
}

START_TEST(any_bytes_come_back_however_they_are_cut)
{
    static const char awkward[] = "\n\r\x1d\x5dJM@tpool@";
    unsigned seed = (unsigned)_i;
    char data[5000];
    size_t size = (size_t)rand_r(&seed) % sizeof data;
    for (size_t i = 0; i < size; i++)
        data[i] = (char)(_i % 2 ? rand_r(&seed) : awkward[(size_t)rand_r(&seed) % sizeof awkward]);
    CLEANUP(buffer_free) struct buffer wire = {0};
    CLEANUP(line_reader_free) struct line_reader reader = {0};
    lines_put(TOKEN, data, size, &wire);
    for (size_t at = 0, piece; at < wire.size; at += piece) {
        piece = 1 + (size_t)rand_r(&seed) % (wire.size - at);
        feed(&reader, wire.data + at, piece);
    }
    ck_assert_uint_eq(reader.bytes.size, size);
    ck_assert_mem_eq(reader.bytes.data, data, size);
    ck_assert_uint_eq(reader.noise.size + reader.raw.size, 0);
    ck_assert_ptr_null(memchr(wire.data, '\r', wire.size));
}
END_TEST

START_TEST(labels_noise_and_other_workers_are_set_apart)
{
    static const char wire[] = "motd\n0: @tpool@" TOKEN "ab\r\n@tpool@short\n"
                               "1: @tpool@ffffffffXX\n@tpool@" TOKEN "c\n";
    CLEANUP(line_reader_free) struct line_reader reader = {0};
    feed(&reader, wire, strlen(wire));
    ck_assert_str_eq(reader.bytes.data, "abc");
    ck_assert_str_eq(reader.noise.data, "motd\n@tpool@short\n");
    ck_assert(reader.saw_other_token);
}
END_TEST

START_TEST(an_endless_line_is_not_kept)
{
    static const char zeros[4096];
    CLEANUP(line_reader_free) struct line_reader reader = {0};
    for (int i = 0; i < 100; i++)
        feed(&reader, zeros, sizeof zeros);
    ck_assert_uint_lt(reader.raw.size, 100000);
    feed(&reader, "@tpool@" TOKEN "a\n", 17);
    ck_assert_str_eq(reader.bytes.data, "a");
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, any_bytes_come_back_however_they_are_cut, 0, 50);
    tcase_add_test(tests, labels_noise_and_other_workers_are_set_apart);
    tcase_add_test(tests, an_endless_line_is_not_kept);
}
