#include "buffer.h"

#include "xalloc.h"

#include <stdlib.h>
#include <string.h>

bool buffer_try_reserve(struct buffer *buffer, size_t more)
{
    size_t needed = buffer->size + more + 1;
    if (buffer->data && needed <= buffer->capacity)
        return true;
    size_t capacity = needed > 2 * buffer->capacity ? needed : 2 * buffer->capacity;
    char *data = realloc(buffer->data, capacity);
    if (!data)
        return false;
    data[buffer->size] = '\0';
    buffer->data = data;
    buffer->capacity = capacity;
    return true;
}

void buffer_reserve(struct buffer *buffer, size_t more)
{
    if (!buffer_try_reserve(buffer, more))
        out_of_memory();
}

void buffer_append(struct buffer *buffer, const void *data, size_t size)
{
    buffer_reserve(buffer, size);
    if (size)
        memcpy(buffer->data + buffer->size, data, size);
    buffer->size += size;
    buffer->data[buffer->size] = '\0';
}

void buffer_drop_front(struct buffer *buffer, size_t size)
{
    if (size == 0)
        return;
    buffer->size -= size;
    memmove(buffer->data, buffer->data + size, buffer->size);
    buffer->data[buffer->size] = '\0';
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}
