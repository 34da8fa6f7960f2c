/* What a job needs of a resource, written NAME or NAME=N. */
#pragma once

#include "failure.h"
#include "tpool_limits.h"

#include <stdint.h>

struct need {
    char name[LIMIT_NAME_BYTES + 1];
    int64_t count;
};

bool need_parse(const char *text, struct need *need, struct failure *failure);
/* The rule for names of pools and resources. */
bool name_check(const char *name, struct failure *failure);
