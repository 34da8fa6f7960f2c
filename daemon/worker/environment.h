/* The environment of a job and of its hooks. */
#pragma once

#include "job.h"

/* Appends what the pool, the submit and tpool itself set on top of the submitter's environment. */
void environment_add_job(struct buffer *overrides, const struct worker *worker,
                         const struct job *job, bool with_set_env);
/* The variable by which a job's processes are known, as K=V; to be freed. */
char *environment_mark(const struct worker *worker, const struct job *job);
/* Of equal names the last override wins. The vector is to be freed, and points into both lists. */
char **environment_merge(const struct buffer *base, const struct buffer *overrides);
