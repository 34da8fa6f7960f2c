#pragma once

#include "call.h"

/* With no finished jobs counted yet. */
json_t *pool_to_json(const struct call *call, const struct pool *pool);

struct pool_totals {
    struct pool_total *totals;
    size_t count;
};

/* On the store's thread. `pool` may be NULL, for all. */
void pool_totals_read(struct db *db, const char *pool, struct pool_totals *totals);
/* Fills in `finished`. */
void pool_totals_apply(const struct pool_totals *totals, json_t *pool);
/* Every pool, or only the one named. */
json_t *pools_to_json(const struct call *call, const char *only, const struct pool_totals *totals);
void pool_totals_free(struct pool_totals *totals);
