/* Bytes that grow at the end. A zeroed buffer is empty. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct buffer {
    char *data; /* followed by a NUL, unless NULL */
    size_t size;
    size_t capacity;
};

/* Makes room for `more` bytes after `size`; false when memory has run out. */
bool buffer_try_reserve(struct buffer *buffer, size_t more);
void buffer_reserve(struct buffer *buffer, size_t more);
void buffer_append(struct buffer *buffer, const void *data, size_t size);
void buffer_drop_front(struct buffer *buffer, size_t size);
void buffer_free(struct buffer *buffer);
