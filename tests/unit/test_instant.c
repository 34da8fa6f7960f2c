#include "checks.h"
#include "instant.h"
#include "quantity.h"

#include <stdlib.h>
#include <time.h>

/* Rules in full, so that no zone files are needed. In 2030 Berlin's clocks skip 02:00-03:00 on
 * 31 March and repeat it on 27 October; Lord Howe's move by half an hour. */
#define BERLIN "CET-1CEST,M3.5.0,M10.5.0/3"
#define LORD_HOWE "<+1030>-10:30<+11>-11,M10.1.0,M4.1.0"
#define NOON "2030-05-17 10:00:00"

struct example {
    const char *now, *text; /* `now` is UTC */
    const char *expected;   /* UTC, or part of the message */
};

static const struct example times[] = {
    {NOON, "2030-05-17T18:30", "2030-05-17 16:30:00"},
    {NOON, "2030-01-17 18:30:15", "2030-01-17 17:30:15"},
    {NOON, "20300517T183015Z", "2030-05-17 18:30:15"},
    {NOON, "2030-05-17t18:30 UTC", "2030-05-17 18:30:00"},
    {NOON, "2030-05-17T18:30-05:30", "2030-05-18 00:00:00"},
    {NOON, "2030-05-17T18:30+0100", "2030-05-17 17:30:00"},
    {NOON, "2032-02-29T00:00Z", "2032-02-29 00:00:00"},
    {NOON, "2020-01-01T00:00Z", "2020-01-01 00:00:00"},
    {NOON, "12:01", "2030-05-17 10:01:00"},
    {NOON, "12:00", "2030-05-18 10:00:00"},
    {NOON, " 9:05 ", "2030-05-18 07:05:00"},
    {NOON, "11:00Z", "2030-05-17 11:00:00"},
    {"2030-12-31 22:30:00", "00:15", "2030-12-31 23:15:00"},
    {"2030-12-31 23:30:00", "00:15", "2031-01-01 23:15:00"},
    {NOON, "2030-03-31T01:59:59", "2030-03-31 00:59:59"},
    {NOON, "2030-03-31T03:00", "2030-03-31 01:00:00"},
    {NOON, "2030-10-27T01:59:59", "2030-10-26 23:59:59"},
    {NOON, "2030-10-27T03:00", "2030-10-27 02:00:00"},
    {NOON, "2030-10-27T02:30+02:00", "2030-10-27 00:30:00"},
    {NOON, "2030-10-27T02:30+01:00", "2030-10-27 01:30:00"},
    {"2030-03-30 12:00:00", "12:00", "2030-03-31 10:00:00"},
    {"2030-03-31 12:00:00", "02:30", "2030-04-01 00:30:00"},
    {"2030-10-27 12:00:00", "02:30", "2030-10-28 01:30:00"},
};

static const struct example bad_times[] = {
    {NOON, "2030-03-31T02:00", "is skipped"},
    {NOON, "2030-03-31T02:59:59", "is skipped"},
    {"2030-03-30 12:00:00", "02:30", "is skipped"},
    {NOON, "2030-10-27T02:00", "comes twice"},
    {NOON, "2030-10-27T02:59:59", "comes twice"},
    {"2030-10-26 12:00:00", "02:30", "comes twice"},
    {NOON, "2030-02-29T10:00", "no such date"},
    {NOON, "2030-13-01T10:00", "no such date"},
    {NOON, "25:00", "no such date"},
    {NOON, "10:60", "no such date"},
    {NOON, "", "not a time"},
    {NOON, "1830", "not a time"},
    {NOON, "6:30pm", "not a time"},
    {NOON, "01/02/2030 10:00", "not a time"},
    {NOON, "2030-05-17", "not a time"},
    {NOON, "2030-05-17T18:30 CST", "not a time"},
    {NOON, "2030-05-17T18:30+25:00", "not a time"},
};

static int64_t utc(const char *text)
{
    struct tm parts = {0};
    ck_assert_ptr_nonnull(strptime(text, "%F %T", &parts));
    return timegm(&parts) * SECOND;
}

START_TEST(time_is_read)
{
    struct failure failure;
    int64_t instant;
    setenv("TZ", BERLIN, 1);
    ck_assert_msg(instant_parse(times[_i].text, utc(times[_i].now), &instant, &failure), "%s",
                  failure.message);
    ck_assert_int_eq(instant, utc(times[_i].expected));
}
END_TEST

START_TEST(bad_time_is_refused)
{
    struct failure failure;
    int64_t instant;
    setenv("TZ", BERLIN, 1);
    ck_assert(!instant_parse(bad_times[_i].text, utc(bad_times[_i].now), &instant, &failure));
    check_mentions(&failure, bad_times[_i].expected);
}
END_TEST

START_TEST(fractions_are_kept_to_the_microsecond)
{
    struct failure failure;
    int64_t instant;
    ck_assert(instant_parse("2030-05-17T10:00:00.123456789Z", 0, &instant, &failure));
    ck_assert_int_eq(instant, utc(NOON) + 123456);
}
END_TEST

START_TEST(a_year_of_local_times_reads_back_but_for_the_repeat)
{
    setenv("TZ", _i ? LORD_HOWE : BERLIN, 1);
    tzset();
    int refused = 0, wrong = 0;
    time_t start = utc(NOON) / SECOND;
    for (time_t moment = start; moment < start + 365 * 86400; moment += 900) {
        struct tm local;
        char text[32];
        struct failure failure;
        int64_t instant;
        strftime(text, sizeof text, "%FT%T", localtime_r(&moment, &local));
        if (instant_parse(text, 0, &instant, &failure))
            wrong += instant != moment * SECOND;
        else
            refused++;
    }
    ck_assert_int_eq(wrong, 0);
    ck_assert_int_eq(refused, _i ? 4 : 8);
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, time_is_read, 0, COUNT_OF(times));
    tcase_add_loop_test(tests, bad_time_is_refused, 0, COUNT_OF(bad_times));
    tcase_add_test(tests, fractions_are_kept_to_the_microsecond);
    tcase_add_loop_test(tests, a_year_of_local_times_reads_back_but_for_the_repeat, 0, 2);
}
