#include "checks.h"
#include "field_json.h"
#include "pool_settings.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    CPUS = 6,
};

#define SETTINGS CLEANUP(pool_settings_free) struct pool_settings

/* From words such as "core=1 max=2". */
static struct pool_settings typed(const char *words)
{
    struct pool_settings settings = {0};
    struct failure failure;
    AUTO_FREE char *copy = xstrdup(words);
    for (char *rest = copy, *value; (value = strtok_r(rest, " ", &rest));) {
        const struct field *field =
            field_find(&pool_settings_table, strsep(&value, "="), NAMING_USER);
        ck_assert(field_from_text(&pool_settings_table, field, value, &settings, &failure));
    }
    return settings;
}

static struct pool_settings resolve(const struct pool_settings *given)
{
    struct pool_settings resolved = {0};
    struct failure failure;
    ck_assert_msg(pool_settings_resolve(given, CPUS, &resolved, &failure), "%s", failure.message);
    return resolved;
}

static void check_resolves_to(const struct pool_settings *given, const char *expected)
{
    SETTINGS s = resolve(given);
    AUTO_FREE char *shown = xasprintf("%s %" PRId64 "..%" PRId64 " queue %" PRId64 " %s%s",
                                      pool_settings_table.fields[SETTING_TYPE].choices[s.type],
                                      s.core, s.max, s.queue, s.on_full, s.locked ? " locked" : "");
    ck_assert_str_eq(shown, expected);
}

static const char *const valid[][2] = {
    {"", "custom 6..6 queue -1 abort"},
    {"core=2", "custom 2..2 queue -1 abort"},
    {"max=3", "custom 3..3 queue -1 abort"},
    {"core=0", "custom 0..6 queue -1 abort"},
    {"type=fixed size=4 queue=9", "fixed 4..4 queue 9 abort"},
    {"type=scheduled size=2", "scheduled 2..2 queue -1 abort"},
    {"type=single", "single 1..1 queue -1 abort locked"},
    {"type=cached", "cached 0..1024 queue 0 abort"},
    {"type=cached size=8", "cached 0..8 queue 0 abort"},
    {"size=1 on-full=Caller_Runs", "custom 1..1 queue -1 caller-runs"},
    {"size=1 on-full=overflow:Big", "custom 1..1 queue -1 overflow:Big"},
};

static const char *const invalid[][2] = {
    {"core=3 max=2", "max (2) is below core (3)"},
    {"size=2 core=1", "size sets both"},
    {"type=single size=2", "exactly one worker"},
    {"type=fixed core=1 max=2", "one size"},
    {"core-timeout=yes keep-alive=0", "keep-alive above 0"},
    {"on-full=discard-oldest queue=0", "needs a queue"},
    {"type=cached on-full=discard-oldest", "needs a queue"},
    {"type=single on-full=caller-runs", "order"},
    {"on-full=drop", "'drop' is not abort"},
    {"on-full=overflow:", "is not a name"},
};

static const char *const changes[][3] = {
    {"core=1 max=4 queue=5", "on-full=block", "custom 1..4 queue 5 block"},
    {"core=1 max=4", "core=2", "custom 2..4 queue -1 abort"},
    {"core=2", "max=8", "custom 2..8 queue -1 abort"},
    {"core=1 max=4", "size=3", "custom 3..3 queue -1 abort"},
    {"type=fixed size=2", "size=5", "fixed 5..5 queue -1 abort"},
    {"type=fixed size=2", "max=5", "custom 2..5 queue -1 abort"},
    {"core=1 max=4", "type=fixed", "fixed 4..4 queue -1 abort"},
    {"type=fixed size=2", "type=cached", "cached 0..1024 queue 0 abort"},
    {"type=fixed size=2", "type=single", "single 1..1 queue -1 abort locked"},
    {"type=cached", "max=7", "cached 0..7 queue 0 abort"},
    {"core=1 max=4", "type=custom core=2", "custom 2..4 queue -1 abort"},
    {"type=cached max=7", "type=cached core=2", "cached 2..7 queue 0 abort"},
};

START_TEST(defaults_are_filled_in)
{
    SETTINGS given = typed(valid[_i][0]);
    check_resolves_to(&given, valid[_i][1]);
}
END_TEST

START_TEST(resolving_twice_changes_nothing)
{
    SETTINGS given = typed(valid[_i][0]), once = resolve(&given);
    check_resolves_to(&once, valid[_i][1]);
}
END_TEST

START_TEST(settings_that_make_no_pool_are_refused)
{
    SETTINGS given = typed(invalid[_i][0]), resolved = {0};
    struct failure failure;
    ck_assert(!pool_settings_resolve(&given, CPUS, &resolved, &failure));
    check_mentions(&failure, invalid[_i][1]);
    ck_assert_uint_eq(resolved.given, 0);
}
END_TEST

START_TEST(a_change_keeps_what_it_does_not_name)
{
    SETTINGS given = typed(changes[_i][0]), now = resolve(&given), change = typed(changes[_i][1]);
    pool_settings_inherit(&change, &given, &now);
    check_resolves_to(&change, changes[_i][2]);
}
END_TEST

START_TEST(empty_text_takes_a_hook_away)
{
    SETTINGS given = typed("on-start=a on-end=b"), now = resolve(&given), change = typed("on-end=");
    pool_settings_inherit(&change, &given, &now);
    SETTINGS next = resolve(&change);
    ck_assert_pstr_eq(next.on_start, "a");
    ck_assert_ptr_null(next.on_end);
}
END_TEST

START_TEST(only_a_max_out_of_reach_gets_advice)
{
    static const char *const pools[] = {"core=1 max=2", "core=1 max=2 eager=on",
                                        "core=1 max=2 queue=9", "core=0 max=1"};
    SETTINGS given = typed(pools[_i]), resolved = resolve(&given);
    ck_assert_int_eq(pool_settings_advice(&resolved) != NULL, _i == 0);
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, defaults_are_filled_in, 0, COUNT_OF(valid));
    tcase_add_loop_test(tests, resolving_twice_changes_nothing, 0, COUNT_OF(valid));
    tcase_add_loop_test(tests, settings_that_make_no_pool_are_refused, 0, COUNT_OF(invalid));
    tcase_add_loop_test(tests, a_change_keeps_what_it_does_not_name, 0, COUNT_OF(changes));
    tcase_add_test(tests, empty_text_takes_a_hook_away);
    tcase_add_loop_test(tests, only_a_max_out_of_reach_gets_advice, 0, 4);
}
