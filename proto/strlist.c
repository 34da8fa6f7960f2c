#include "strlist.h"

#include <stdarg.h>

void strlist_add(struct buffer *list, const char *item)
{
    buffer_append(list, item, strlen(item) + 1);
}

void strlist_addf(struct buffer *list, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *item = xvasprintf(format, arguments);
    va_end(arguments);
    strlist_add(list, item);
}

char **strlist_vector(const struct buffer *list)
{
    char **vector = xcalloc(strlist_count(list) + 1, sizeof *vector);
    size_t count = 0;
    STRLIST_FOREACH(item, list)
        vector[count++] = (char *)item;
    return vector;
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
