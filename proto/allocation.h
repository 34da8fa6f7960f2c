/* How long a Slurm allocation lasts, and what fits into one. */
#pragma once

#include "quantity.h"

/* Kept free at the end of an allocation, for a job at its time limit to be stopped. */
#define ALLOCATION_MARGIN (5 * SECOND)

/* Reads the start of `text` as M, M:S, H:M:S, D-H, D-H:M or D-H:M:S. 0 for any other text. */
int64_t allocation_parse_time(const char *text);
/* What the text of a launcher asks of srun with --time or -t, or 0. */
int64_t allocation_asked_by(const char *launcher);
/* Refuses a time limit that allocations of this length cannot hold. Either may be 0, for none. */
bool allocation_check_limit(int64_t length, int64_t limit, struct failure *failure);
