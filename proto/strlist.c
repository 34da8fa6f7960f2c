#include "strlist.h"

void strlist_add(struct buffer *list, const char *item)
{
    buffer_append(list, item, strlen(item) + 1);
}

size_t strlist_count(const struct buffer *list)
{
    size_t count = 0;
    STRLIST_FOREACH(item, list)
        count++;
    return count;
}

bool strlist_has(const struct buffer *list, const char *wanted)
{
    STRLIST_FOREACH(item, list)
        if (strcmp(item, wanted) == 0)
            return true;
    return false;
}
