#include "checks.h"
#include "id_set.h"

#include <stdlib.h>

enum {
    SPAN = 64,
};

static void add_some(struct id_set *set, bool model[SPAN])
{
    int64_t first = 1 + random() % (SPAN - 6), last = first + (random() % 2 ? random() % 5 : 0);
    if (first == last)
        id_set_add(set, first);
    else
        id_set_append(set, (struct id_range){first, last});
    while (first <= last)
        model[first++] = true;
}

START_TEST(a_set_agrees_with_a_bitmap)
{
    srandom(1);
    for (int round = 0; round < 300; round++) {
        CLEANUP(id_set_free) struct id_set set = {0};
        bool model[SPAN] = {0};
        for (long count = random() % 40; count > 0; count--)
            add_some(&set, model);
        id_set_normalize(&set);
        int64_t size = 0, runs = 0, wrong = 0;
        for (int id = 1; id < SPAN; id++) {
            wrong += id_set_has(&set, id) != model[id];
            size += model[id];
            runs += model[id] && !model[id - 1];
        }
        ck_assert_int_eq(wrong, 0);
        ck_assert_int_eq(id_set_size(&set), size);
        ck_assert_int_eq(set.count, runs);
    }
}
END_TEST

START_TEST(a_run_in_either_direction_is_one_range)
{
    CLEANUP(id_set_free) struct id_set set = {0};
    for (int64_t step = 0; step < 1000; step++)
        id_set_add(&set, _i ? 1000 - step : 1 + step);
    ck_assert_int_eq(set.count, 1);
    ck_assert_int_eq(id_set_size(&set), 1000);
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_test(tests, a_set_agrees_with_a_bitmap);
    tcase_add_loop_test(tests, a_run_in_either_direction_is_one_range, 0, 2);
}
