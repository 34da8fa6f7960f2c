#include "bytes_json.h"
#include "checks.h"

#include <stdlib.h>

static const struct {
    const char *bytes, *json;
} forms[] = {
    {"", "\"\""},
    {"caf\xc3\xa9", "\"caf\xc3\xa9\""},
    {"\xff", "{\"base64\":\"/w==\"}"},
    {"\xfb\xef", "{\"base64\":\"++8=\"}"},
    {"caf\xe9s!", "{\"base64\":\"Y2Fm6XMh\"}"},
    {"\xed\xa0\x80", "{\"base64\":\"7aCA\"}"},
};

static const char *const bad_values[] = {
    "7",
    "null",
    "[\"a\"]",
    "{}",
    "{\"base64\":7}",
    "{\"base64\":\"A\"}",
    "{\"base64\":\"AA*A\"}",
    "{\"base64\":\"AA==AA==\"}",
    "{\"base64\":\"AA==\",\"more\":1}",
};

START_TEST(only_what_is_not_utf8_becomes_base64)
{
    json_auto_t *value = text_to_json(forms[_i].bytes);
    AUTO_FREE char *text = json_dumps(value, JSON_LINE_FLAGS);
    ck_assert_str_eq(text, forms[_i].json);
}
END_TEST

START_TEST(other_values_are_not_bytes)
{
    json_auto_t *value = json_loads(bad_values[_i], JSON_MESSAGE_FLAGS, NULL);
    CLEANUP(buffer_free) struct buffer bytes = {0};
    ck_assert_ptr_nonnull(value);
    ck_assert(!bytes_from_json(value, &bytes));
}
END_TEST

START_TEST(any_bytes_survive_a_line)
{
    srandom(1);
    for (int round = 0; round < 1000; round++) {
        char sent[40];
        size_t size = (size_t)random() % sizeof sent;
        for (size_t i = 0; i < size; i++)
            sent[i] = (char)(random() % (round % 2 ? 256 : 128));
        CLEANUP(buffer_free) struct buffer line = {0}, received = {0};
        json_auto_t *value = bytes_to_json(sent, size);
        ck_assert(json_append_line(value, &line));
        ck_assert_ptr_eq(memchr(line.data, '\n', line.size), line.data + line.size - 1);
        json_auto_t *parsed = json_loadb(line.data, line.size, JSON_MESSAGE_FLAGS, NULL);
        ck_assert(bytes_from_json(parsed, &received));
        ck_assert_uint_eq(received.size, size);
        ck_assert_mem_eq(received.data, sent, size);
    }
}
END_TEST

START_TEST(a_message_is_always_a_string)
{
    json_auto_t *message = message_to_json("caf\xe9");
    ck_assert_str_eq(json_string_value(message), "caf?");
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, only_what_is_not_utf8_becomes_base64, 0, COUNT_OF(forms));
    tcase_add_loop_test(tests, other_values_are_not_bytes, 0, COUNT_OF(bad_values));
    tcase_add_test(tests, any_bytes_survive_a_line);
    tcase_add_test(tests, a_message_is_always_a_string);
}
