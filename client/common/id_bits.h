/* Job ids as bits, for sets that lose members one by one. A zeroed set is empty. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct id_bits {
    uint64_t *words;
    int64_t first_word, word_count;
    int64_t size;
};

/* False when memory has run out. */
bool id_bits_add(struct id_bits *bits, int64_t id);
/* False when it was no member. */
bool id_bits_remove(struct id_bits *bits, int64_t id);
/* The least member that is not below `from`, or 0. */
int64_t id_bits_next(const struct id_bits *bits, int64_t from);
void id_bits_free(struct id_bits *bits);
