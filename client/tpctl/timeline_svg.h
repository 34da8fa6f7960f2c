/* A picture of which worker ran what, and when. */
#pragma once

#include "job_state.h"

#include <stddef.h>
#include <stdint.h>

/* One attempt. Its texts are printable. */
struct timeline_run {
    int64_t start, end;
    enum job_state state;
    char *worker, *label;
};

/* Sorts the runs, of which there must be one, and prints the SVG on stdout. Its size is bounded,
 * since runs that are too small to see are drawn as one. */
void timeline_svg_print(struct timeline_run *runs, size_t count);
