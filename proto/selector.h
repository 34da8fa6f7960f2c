/* Which jobs a call is about. A job must meet all that is given. */
#pragma once

#include "field.h"

enum selector_row {
    SELECT_IDS,
    SELECT_LAST,
    SELECT_NAME,
    SELECT_POOL,
    SELECT_STATE,
    SELECT_ALL,
    SELECT_USER,
};

struct selector {
    uint64_t given;
    struct id_set ids;
    char *name, *pool, *user;
    int64_t states; /* a bit for each enum job_state */
    bool last, all;
};

extern const struct field_table selector_table;

static inline bool selector_is_empty(const struct selector *selector)
{
    return !GIVEN(selector, SELECT_IDS) && !selector->last && !selector->name && !selector->pool &&
           !selector->states && !selector->all && !selector->user;
}
