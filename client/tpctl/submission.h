/* From the job options of a command line to the fields of a job. */
#pragma once

#include "verb.h"

#include <jansson.h>

/* The spec's fields, with this process's environment, directory and umask, and no command. What
 * --after and --after-any name becomes ids: JOBS, or else the name of jobs. */
json_t *submission_fields(struct job_spec *spec);
/* Puts the command into `call->spec`, and checks the spec. */
void submission_take_command(struct invocation *call);
/* Submits the job of a command line. */
struct tpool_future *submission_start(struct invocation *call);
