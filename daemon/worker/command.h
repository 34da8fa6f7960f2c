/* Runs a job's command until it has exited and its output is closed, or it has been stopped. */
#pragma once

#include "job.h"

/* Leaves the job settled, with its output captured. */
void command_run(struct worker *worker, struct job *job);
