#include "selector.h"

#include "job_state.h"

#define ROW(member, type) FIELD(selector, member, type)

static const struct field rows[] = {
    [SELECT_IDS] = {ROW(ids, FIELD_IDS)},
    [SELECT_LAST] = {ROW(last, FIELD_BOOL)},
    [SELECT_NAME] = {ROW(name, FIELD_TEXT), "jobs with this name", "TEXT"},
    [SELECT_POOL] = {ROW(pool, FIELD_NAME), "jobs of this pool", "POOL", .short_flag = 'p'},
    [SELECT_STATE] = {"state", FIELD_CHOICES, offsetof(struct selector, states),
                      "jobs in these states", "STATE,...", .choices = job_state_names},
    [SELECT_ALL] = {ROW(all, FIELD_BOOL), "every job", .short_flag = 'a'},
    [SELECT_USER] = {ROW(user, FIELD_TEXT), "with --system: this user's jobs, or 'all' (yours)",
                     "USER", .min = 1, .max = 256},
};

const struct field_table selector_table = FIELD_TABLE(selector, rows);
