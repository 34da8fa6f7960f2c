#include "quantity.h"
#include "unit.h"

static const struct {
    const char *text;
    int64_t value;
} durations[] = {
    {"250ms", 250 * MILLISECOND}, {"30", 30 * SECOND}, {"1.5s", 1500 * MILLISECOND},
    {"1h30m", 90 * MINUTE},       {"2d", 2 * DAY},     {"0", 0},
};

static const char *const bad_durations[] = {"", "s", "-1s", "5x", "99999999999999999999d"};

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
}
END_TEST

START_TEST(sizes_are_powers_of_1024)
{
    struct failure failure;
    int64_t value = -1;
    ck_assert(size_parse("10K", &value, &failure));
    ck_assert_int_eq(value, 10240);
    ck_assert(size_parse("1.5GiB", &value, &failure));
    ck_assert_int_eq(value, INT64_C(3) << 29);
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, duration_is_read, 0, COUNT_OF(durations));
    tcase_add_loop_test(tests, bad_duration_is_refused, 0, COUNT_OF(bad_durations));
    tcase_add_test(tests, sizes_are_powers_of_1024);
}
