#include "need.h"

#include "quantity.h"

#include <string.h>

#define ALPHANUMERIC "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

bool name_check(const char *name, struct failure *failure)
{
    size_t length = strspn(name, ALPHANUMERIC "-_.");
    if (strspn(name, ALPHANUMERIC) == 0 || name[length] || length > LIMIT_NAME_BYTES)
        return fail(failure, FAILURE_INVALID,
                    "'%.80s' is not a name: use up to %d letters, digits, '-', '_' and '.', and "
                    "start with a letter or digit",
                    name, LIMIT_NAME_BYTES);
    return true;
}

bool need_parse(const char *text, struct need *need, struct failure *failure)
{
    size_t length = strcspn(text, "=");
    if (length > LIMIT_NAME_BYTES)
        return name_check(text, failure);
    *need = (struct need){.count = 1};
    memcpy(need->name, text, length);
    if (!name_check(need->name, failure))
        return false;
    if (text[length] && !integer_parse(text + length + 1, &need->count, failure))
        return false;
    return (need->count >= 1 && need->count <= INT32_MAX) ||
           fail(failure, FAILURE_INVALID, "'%s': the count must be from 1 to %d", text, INT32_MAX);
}
