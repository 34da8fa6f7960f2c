#include "allocation.h"

#include "unit.h"

struct example {
    const char *text;
    int64_t length;
};

static const struct example times[] = {
    {"90", 90 * MINUTE},
    {"2:59\n", 179 * SECOND},
    {"1:02:03", HOUR + 123 * SECOND},
    {"2-3", 51 * HOUR},
    {"1-0:30", DAY + 30 * MINUTE},
    {"1-00:00:01", DAY + SECOND},
    {"UNLIMITED", 0},
    {"", 0},
    {"1:", 0},
    {"1:2:3:4", 0},
    {"1-2:3:4:5", 0},
    {"99999999999999999999", 0},
};

static const struct example launchers[] = {
    {"srun --time 60", HOUR},
    {"/usr/bin/srun -p short --time=1:00:00 -c4", HOUR},
    {"module load slurm; srun -t5", 5 * MINUTE},
    {"srun \\\n  -t '0:30'", MINUTE},
    {"srun -t 5 --time 7", 7 * MINUTE},
    {"srun --time-min 5", 0},
    {"srun --time $LIMIT", 0},
    {"srun -t", 0},
    {"ssh -t 10.0.0.1", 0},
};

START_TEST(slurms_times_are_read)
{
    ck_assert_int_eq(allocation_parse_time(times[_i].text), times[_i].length);
}
END_TEST

START_TEST(a_launchers_time_is_found)
{
    ck_assert_int_eq(allocation_asked_by(launchers[_i].text), launchers[_i].length);
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, slurms_times_are_read, 0, COUNT_OF(times));
    tcase_add_loop_test(tests, a_launchers_time_is_found, 0, COUNT_OF(launchers));
}
