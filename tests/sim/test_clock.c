/* Timed jobs through a suspend and steps of the wall clock, which no test may do to a real machine.
 */
#include "world.h"

#include "unit.h"

static struct world world;

static void open_world(void)
{
    struct pool_settings plain = {0};
    struct failure failure;
    world_open(&world, 1);
    ck_assert(core_pool_configure(world.core, core_pool(world.core, "a"), &plain, ORIGIN_CLIENT,
                                  &failure));
}

static void close_world(void)
{
    for (int i = 0; i < world.process_count; i++)
        buffer_free(&world.processes[i].units);
    for (int64_t id = 1; id <= world.fact_count; id++)
        buffer_free(&world.facts[id].row.plan);
    world_close(&world);
}

static void submit(struct job_spec spec)
{
    spec.keep_going = job_spec_is_periodic(&spec);
    user_submit_spec(&world, core_pool(world.core, "a"), &spec);
    world_commit(&world, false);
}

/* How many runs there have been, once all that is due after this time has run. */
static long runs_after(int64_t duration, int64_t wall_step)
{
    world.wall += wall_step;
    world_pass_time(&world, duration);
    for (int round = 0; round < 20; round++) {
        world_commit(&world, false);
        for (int i = 0; i < world.process_count; i++)
            world_step_process(&world, &world.processes[i]);
        world_pass_time(&world, 0);
    }
    return world.begun;
}

START_TEST(a_delay_ignores_the_wall_clock_even_across_a_restart)
{
    submit((struct job_spec){.delay = HOUR});
    ck_assert_int_eq(runs_after(MINUTE, DAY), 0);
    world_crash(&world, false);
    ck_assert_int_eq(runs_after(MINUTE, -2 * DAY), 0);
    ck_assert_int_eq(runs_after(58 * MINUTE - 1, 0), 0);
    ck_assert_int_eq(runs_after(1, 0), 1);
}
END_TEST

START_TEST(a_delay_goes_by_the_wall_clock_after_a_reboot)
{
    submit((struct job_spec){.delay = HOUR});
    world.wall += 30 * MINUTE;
    world.steady = SECOND;
    world_crash(&world, true);
    ck_assert_int_eq(runs_after(30 * MINUTE - 1, 0), 0);
    ck_assert_int_eq(runs_after(1, 0), 1);
}
END_TEST

START_TEST(a_set_time_follows_the_wall_clock)
{
    submit((struct job_spec){.at = world.wall + HOUR});
    ck_assert_int_eq(runs_after(HOUR, -HOUR), 0);
    ck_assert_int_eq(runs_after(0, DAY), 1);
    ck_assert_int_eq(runs_after(DAY, -DAY), 1);
}
END_TEST

START_TEST(a_step_back_does_not_double_a_daily_run)
{
    submit((struct job_spec){.at = world.wall + HOUR, .every = DAY});
    ck_assert_int_eq(runs_after(HOUR, 0), 1);
    ck_assert_int_eq(runs_after(0, -2 * HOUR), 1);
    ck_assert_int_eq(runs_after(3 * HOUR, 0), 1);
    ck_assert_int_eq(runs_after(23 * HOUR, 0), 2);
}
END_TEST

START_TEST(ticks_missed_in_a_suspend_make_one_run)
{
    submit((struct job_spec){.every = MINUTE});
    ck_assert_int_eq(runs_after(0, 0), 1);
    ck_assert_int_eq(runs_after(HOUR + 20 * SECOND, 0), 2);
    ck_assert_int_eq(runs_after(40 * SECOND - 1, 0), 2);
    ck_assert_int_eq(runs_after(1, 0), 3);
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, open_world, close_world);
    tcase_add_test(tests, a_delay_ignores_the_wall_clock_even_across_a_restart);
    tcase_add_test(tests, a_delay_goes_by_the_wall_clock_after_a_reboot);
    tcase_add_test(tests, a_set_time_follows_the_wall_clock);
    tcase_add_test(tests, a_step_back_does_not_double_a_daily_run);
    tcase_add_test(tests, ticks_missed_in_a_suspend_make_one_run);
}
