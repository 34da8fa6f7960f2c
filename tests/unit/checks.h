/* Assertions on the types of proto/. */
#pragma once

#include "failure.h"
#include "strlist.h"
#include "unit.h"

static inline void check_mentions(const struct failure *failure, const char *part)
{
    ck_assert_msg(strstr(failure->message, part), "\"%s\" lacks \"%s\"", failure->message, part);
}

/* `expected` has a '|' after each item. */
static inline void check_list(const struct buffer *list, const char *expected)
{
    AUTO_FREE char *shown = xmemdup(list->size ? list->data : "", list->size);
    for (size_t i = 0; i < list->size; i++)
        if (!shown[i])
            shown[i] = '|';
    ck_assert_str_eq(shown, expected);
}
