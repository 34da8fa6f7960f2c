/* Two million seeded events in virtual time. TPOOL_SIM_SEED picks other seeds. */
#include "world.h"

#include "unit.h"

enum {
    SEEDS = 10,
    EVENTS_PER_SEED = 200000,
};

static struct process *any_process(struct world *world)
{
    return &world->processes[world_random(world, world->process_count + 1) % MOST_PROCESSES];
}

static void happen(struct world *world)
{
    int64_t choice = world_random(world, 10000);
    if (choice < 1800)
        user_submit(world);
    else if (choice < 7800)
        world_step_process(world, any_process(world));
    else if (choice < 8600)
        world_commit(world, choice < 7805);
    else if (choice < 9400)
        world_pass_time(world, world_random(world, world->is_brisk ? 200
                                                   : choice < 8610 ? SECOND
                                                                   : 2 * MILLISECOND));
    else if (choice < 9850)
        user_change_job(world);
    else if (choice < 9960)
        user_change_pool(world);
    else if (choice < 9980)
        world_kill_process(world, any_process(world));
    else if (choice < 9995)
        world->spawning_fails = choice == 9980;
    else
        world_crash(world, choice == 9999);
}

static void run_dry(struct world *world)
{
    for (int round = 0; world->core->jobs.count || world->writes.size; round++) {
        REQUIRE(world, round < 10000);
        user_let_everything_end(world);
        for (int i = 0; i < world->process_count; i++)
            world_step_process(world, &world->processes[i]);
        world_commit(world, false);
        world_pass_time(world, 20 * MILLISECOND);
        check_world(world);
    }
}

START_TEST(invariants_hold)
{
    static struct world world;
    const char *first = getenv("TPOOL_SIM_SEED");
    world_open(&world, (unsigned)(first ? strtoul(first, NULL, 10) : 1) + (unsigned)_i);
    for (; world.events < EVENTS_PER_SEED; world.events++) {
        world.is_brisk = world.events >= EVENTS_PER_SEED / 2;
        happen(&world);
        check_world(&world);
    }
    run_dry(&world);
    ck_assert_int_eq(world.oldest_unfinished, world.fact_count + 1);
    ck_assert_int_eq(world.woken, world.waiting);
    ck_assert_int_eq(world.core->underway, 0);
    world_pass_time(&world, HOUR);
    world_pass_time(&world, HOUR);
    ck_assert(core_next_timer(world.core, STEADY) == TIME_NEVER &&
              core_next_timer(world.core, WALL) == TIME_NEVER);
    /* The run was worth something. */
    ck_assert_int_gt(world.begun, 2000);
    ck_assert_int_gt(world.offers_taken, 100);
    ck_assert_int_gt(world.begun_remotely, 100);
    ck_assert(world.lost > 0 && world.crashes > 10 && world.terminations > 0);
    world_close(&world);
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, invariants_hold, 0, SEEDS);
}
