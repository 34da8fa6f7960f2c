#include "checks.h"
#include "id_bits.h"

#include <stdlib.h>

enum {
    SPAN = 700,
};

static int64_t next_in_model(const bool model[SPAN], int64_t base, int64_t from)
{
    while (from < SPAN && !model[from])
        from++;
    return from < SPAN ? base + from : 0;
}

START_TEST(bits_agree_with_an_array)
{
    srandom(1);
    int wrong = 0;
    for (int round = 0; round < 200; round++) {
        struct id_bits bits = {0};
        bool model[SPAN] = {0};
        int64_t base = round % 2 ? 1 : (INT64_C(1) << 40) + round, size = 0;
        for (int step = 0; step < 300; step++) {
            int64_t at = random() % (1 + round * 3), from = random() % SPAN;
            bool adds = random() % 2;
            wrong += adds ? !id_bits_add(&bits, base + at)
                          : id_bits_remove(&bits, base + at) != model[at];
            size += adds - model[at];
            model[at] = adds;
            wrong += bits.size != size;
            wrong += id_bits_next(&bits, base + from) != next_in_model(model, base, from);
        }
        id_bits_free(&bits);
    }
    ck_assert_int_eq(wrong, 0);
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_test(tests, bits_agree_with_an_array);
}
