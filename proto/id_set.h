/* Job ids as ranges. A zeroed set is empty. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct id_range {
    int64_t first, last;
    bool named; /* a single id that a user named, which must therefore exist */
};

struct id_set {
    struct id_range *ranges;
    size_t count, capacity;
};

void id_set_append(struct id_set *set, struct id_range range);
/* Extends the last range where `id` is next to it, on either side. */
void id_set_add(struct id_set *set, int64_t id);
/* Sorts the ranges and joins those that touch; `named` is lost. */
void id_set_normalize(struct id_set *set);
/* The set must be normalized. */
bool id_set_has(const struct id_set *set, int64_t id);
int64_t id_set_size(const struct id_set *set);
void id_set_free(struct id_set *set);
