/* Users' bytes as text that cannot steer a terminal. */
#pragma once

#include "buffer.h"

/* Control characters and what is not UTF-8 become escapes such as \n and \x1b. The caller frees
 * the result. */
char *text_printable(const char *data, size_t size);
/* The same, with a backslash before each of `special`. */
void printable_append(struct buffer *out, const char *data, size_t size, const char *special);
bool is_printable(const char *data, size_t size);
