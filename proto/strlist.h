/* A list of strings is a buffer that holds each with its NUL, as /proc/PID/environ does. */
#pragma once

#include "buffer.h"
#include "xalloc.h"

#include <string.h>

#define STRLIST_FOREACH(item, list)                                                                \
    for (const char *(item) = (list)->data; (item) && (item) < (list)->data + (list)->size;        \
         (item) += strlen(item) + 1)

void strlist_add(struct buffer *list, const char *item);
PRINTF_LIKE(2) void strlist_addf(struct buffer *list, const char *format, ...);
/* Pointers into the list and then NULL, as exec takes them; the caller frees the vector. */
char **strlist_vector(const struct buffer *list);
size_t strlist_count(const struct buffer *list);
bool strlist_has(const struct buffer *list, const char *wanted);
