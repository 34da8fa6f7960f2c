/* The last lines of a job's output, much as a terminal would have left them. */
#pragma once

#include "buffer.h"

/* Up to `most` lines, as a list of strings. Colours and cursor moves are dropped, tabs become
 * blanks, and of a line that a CR redraws only the last state is kept. The caller frees it. */
struct buffer tail_lines(const struct buffer *output, size_t most);
