/* Users' bytes as text for a terminal. Each result is the caller's to free. */
#pragma once

#include "printable.h"

#include <jansson.h>
#include <stdint.h>

/* Any JSON value, with bytes decoded and a list's items parted by blanks; "" for null or NULL. */
char *text_of(const json_t *value);
/* A list of arguments, quoted so that a shell would read the same list back. */
char *text_command(const json_t *argv);
/* Local time, in seconds since 1970; without the date when that is today. */
char *text_time(double seconds);

/* Where a launcher has put a worker, as "on n1, Slurm job 7"; "" for a local one. */
char *text_place(const json_t *worker);
/* "job 3", "idle", or "pending" with what its launcher says. */
char *text_worker_state(const json_t *worker);

static inline const char *text_plural(int64_t count)
{
    return count == 1 ? "" : "s";
}
