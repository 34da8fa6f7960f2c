#include "checks.h"
#include "quantity.h"

#include <stdlib.h>

struct reading {
    const char *text;
    int64_t value;
};

static const struct reading durations[] = {
    {"250ms", 250 * MILLISECOND},
    {"30", 30 * SECOND},
    {"1.5s", 1500 * MILLISECOND},
    {"0.1", 100 * MILLISECOND},
    {".5m", 30 * SECOND},
    {"1h30m", 90 * MINUTE},
    {" 1 H 30 min ", 90 * MINUTE},
    {"2d", 2 * DAY},
    {"1w1us", 7 * DAY + 1},
    {"36500d", DURATION_MAX},
    {"0", 0},
};

static const char *const bad_durations[] = {
    "",    "s",   ".",    "-1s",  "5x",    "1h30",   "1 2",
    "1e3", "nan", "0x10", "1,5s", "1.2.3", "36501d", "99999999999999999999d",
};

static const struct reading sizes[] = {
    {"512", 512},     {"512B", 512},           {"10K", 10240},
    {"10 kb", 10240}, {"1.5GiB", 1536L << 20}, {"2T", INT64_C(2) << 40},
};

static const char *const bad_sizes[] = {"", "K", "-1", "1X", "1K2", "1,5G", "9999999T"};
static const char *const bad_integers[] = {"", "x", "1.5", "1 2", "0x10", "9223372036854775808"};

static const struct reading shown_durations[] = {
    {"0s", -1},
    {"999us", 999},
    {"250ms", 250 * MILLISECOND},
    {"1.5s", 1500 * MILLISECOND},
    {"10s", 10 * SECOND - 1},
    {"1m", MINUTE - 1},
    {"4m5s", 245 * SECOND},
    {"1h30m", 90 * MINUTE},
    {"1d", DAY - 1},
    {"36500d", DURATION_MAX},
};

static const struct reading shown_sizes[] = {
    {"0 B", 0}, {"1023 B", 1023}, {"1 KiB", 1024}, {"1.5 MiB", 3 << 19}, {"2048 TiB", 1L << 51},
};

START_TEST(duration_is_read)
{
    struct failure failure;
    int64_t value = -1;
    ck_assert(duration_parse(durations[_i].text, &value, &failure));
    ck_assert_int_eq(value, durations[_i].value);
}
END_TEST

START_TEST(bad_duration_is_refused)
{
    struct failure failure;
    int64_t value;
    ck_assert(!duration_parse(bad_durations[_i], &value, &failure));
    ck_assert_int_eq(failure.kind, FAILURE_INVALID);
    check_mentions(&failure, bad_durations[_i]);
}
END_TEST

START_TEST(size_is_read)
{
    struct failure failure;
    int64_t value = -1;
    ck_assert(size_parse(sizes[_i].text, &value, &failure));
    ck_assert_int_eq(value, sizes[_i].value);
}
END_TEST

START_TEST(bad_size_is_refused)
{
    struct failure failure;
    int64_t value;
    ck_assert(!size_parse(bad_sizes[_i], &value, &failure));
}
END_TEST

START_TEST(bad_integer_is_refused)
{
    struct failure failure;
    int64_t value;
    ck_assert(!integer_parse(bad_integers[_i], &value, &failure));
}
END_TEST

START_TEST(a_leading_zero_is_not_octal)
{
    struct failure failure;
    int64_t value;
    ck_assert(integer_parse("-010", &value, &failure));
    ck_assert_int_eq(value, -10);
}
END_TEST

START_TEST(duration_is_shown)
{
    struct quantity_text shown = duration_format(shown_durations[_i].value);
    ck_assert_str_eq(shown.text, shown_durations[_i].text);
}
END_TEST

START_TEST(size_is_shown)
{
    struct quantity_text shown = size_format(shown_sizes[_i].value);
    ck_assert_str_eq(shown.text, shown_sizes[_i].text);
}
END_TEST

START_TEST(a_shown_duration_reads_back_nearly)
{
    srandom(1);
    for (int round = 0; round < 5000; round++) {
        int64_t duration = (random() << 20) >> (random() % 50), read;
        struct failure failure;
        struct quantity_text shown = duration_format(duration);
        ck_assert(duration_parse(shown.text, &read, &failure));
        ck_assert_int_le(llabs(read - duration), duration < 20000 ? 999 : duration / 20);
    }
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, duration_is_read, 0, COUNT_OF(durations));
    tcase_add_loop_test(tests, bad_duration_is_refused, 0, COUNT_OF(bad_durations));
    tcase_add_loop_test(tests, size_is_read, 0, COUNT_OF(sizes));
    tcase_add_loop_test(tests, bad_size_is_refused, 0, COUNT_OF(bad_sizes));
    tcase_add_loop_test(tests, bad_integer_is_refused, 0, COUNT_OF(bad_integers));
    tcase_add_test(tests, a_leading_zero_is_not_octal);
    tcase_add_loop_test(tests, duration_is_shown, 0, COUNT_OF(shown_durations));
    tcase_add_loop_test(tests, size_is_shown, 0, COUNT_OF(shown_sizes));
    tcase_add_test(tests, a_shown_duration_reads_back_nearly);
}
