/* The items of a map: lines or NUL-separated records of stdin, or a range of numbers. */
#pragma once

#include "buffer.h"
#include "failure.h"

#include <stdint.h>

struct map_items {
    char separator;
    bool is_range, at_end; /* at_end: there is no more to read */
    int64_t next, remaining, step;
    int width;
    int64_t line;
    struct buffer input;
    size_t taken;
    char number[32];
    struct failure failure; /* its kind is set once the input is at fault */
};

/* "1-100", "10-1", or "001-100" for numbers padded with zeros. */
bool map_items_set_range(struct map_items *items, const char *text);
/* Reads stdin once. */
void map_items_read(struct map_items *items);
/* The next item, good until the next call; NULL when more must be read, at the end or at a fault.
 */
const char *map_items_next(struct map_items *items);
/* Whether there will be no more items. */
bool map_items_are_over(const struct map_items *items);
void map_items_free(struct map_items *items);
