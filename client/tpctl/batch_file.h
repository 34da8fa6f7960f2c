/* The jobs of a batch file: JSON Lines, or a YAML list. Only tpctl-full has this. */
#pragma once

#include "job_spec.h"

#include <jansson.h>

struct batch_file {
    const char *name;              /* for messages */
    const struct job_spec *common; /* its variables and dependencies are added to each job's own */
    json_t *jobs;                  /* as the protocol takes them */
    json_t *lines;                 /* where each job starts */
};

/* A failure starts with "FILE:LINE: ". The file must be freed whatever the result. */
bool batch_file_parse(struct batch_file *file, const struct buffer *text, struct failure *failure);
void batch_file_free(struct batch_file *file);
