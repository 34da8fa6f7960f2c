/* A list of strings is a buffer that holds each with its NUL, as /proc/PID/environ does. */
#pragma once

#include "buffer.h"

#include <string.h>

#define STRLIST_FOREACH(item, list)                                                                \
    for (const char *(item) = (list)->data; (item) && (item) < (list)->data + (list)->size;        \
         (item) += strlen(item) + 1)

void strlist_add(struct buffer *list, const char *item);
size_t strlist_count(const struct buffer *list);
bool strlist_has(const struct buffer *list, const char *wanted);
