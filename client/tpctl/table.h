/* Aligned rows on stdout, cut to the terminal's width. Only tpctl-full has this. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct table_column {
    const char *title;
    bool is_number; /* aligned to the right */
    double share;   /* of the width, which it is cut to first where space is short; 0: never cut */
};

struct table;

/* A column whose cells are all empty is left out. */
struct table *table_new(const struct table_column *columns, size_t count);
void table_add_row(struct table *table);
/* Sets a cell of the last row. Takes over `text`, which must be printable; `color` may be NULL. */
void table_set(struct table *table, size_t column, char *text, const char *color);
size_t table_rows(const struct table *table);
/* Prints the rows so far, if there are any, and drops them. */
void table_flush(struct table *table);
void table_free(struct table *table);
