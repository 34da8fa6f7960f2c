/* Jobs' output on its way to stdout and stderr: buffered, and in order across the two. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

void sink_write(int fd, const void *data, size_t size);
/* Passes on bytes of a file without a copy, and returns how many. 0 where the output does not take
 * them so, or something failed; a plain read and sink_write then find out what. */
size_t sink_send_file(int fd, int file, int64_t offset, size_t size);
void sink_flush(void);
/* The errno of the first write that failed, after which all is dropped; or 0. */
int sink_error(void);
/* Whether the last bytes that went to a terminal left a line unfinished. */
bool sink_is_mid_line(void);
