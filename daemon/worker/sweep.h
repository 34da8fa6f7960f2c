/* Ends the job that a dead worker left unfinished in its journal. */
#pragma once

#include "worker.h"

/* Kills what is left of it and records it as lost. */
void sweep_run(struct worker *worker, const struct buffer *journal);
