/* Writing on the terminal with curses. All text is made printable and cut to fit. */
#pragma once

#include "xalloc.h"

#include <curses.h>
#include <stdint.h>

enum ink {
    INK_RED = 1,
    INK_GREEN,
    INK_YELLOW,
    INK_BLUE,
    INK_MAGENTA,
    INK_CYAN,
};

/* Where the next text goes. */
struct pen {
    int y, x;
};

/* Dies without a terminal that curses knows. */
void screen_open(void);
void screen_close(void);

/* Fills `width` columns; 0 is as many as the text needs, and a negative one aligns it right. */
PRINTF_LIKE(4) void screen_put(struct pen *pen, int width, attr_t style, const char *format, ...);
/* A line from the pen to the right edge. */
void screen_rule(struct pen *pen);
/* A bar of `width` columns for `most`, with `full` of it filled and up to `half` shaded. */
void screen_gauge(struct pen *pen, int width, int64_t full, int64_t half, int64_t most);
/* A column for each sample, scaled to the highest. */
void screen_graph(struct pen *pen, attr_t style, const int64_t *samples, int count);
