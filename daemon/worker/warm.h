/* Has the pool's warm program fork the process of a job. */
#pragma once

#include "spawn.h"
#include "worker.h"

/* For the worker's job, before spawn_start. Afterwards `spawn` has a forked process that waits to
 * be let go, or has failed, or is as it was and the job runs cold. */
void warm_prepare(struct worker *worker, struct spawn *spawn, int64_t deadline);
