/* Reading a job as the daemon gives it. */
#pragma once

#include "job_state.h"

#include <jansson.h>
#include <stdint.h>

/* Members of any object; 0, false or "" where one is missing. */
static inline int64_t get_integer(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

static inline bool get_flag(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

static inline const char *get_word(const json_t *object, const char *key)
{
    const char *word = json_string_value(json_object_get(object, key));
    return word ? word : "";
}

/* A duration or a time, in microseconds. */
static inline int64_t get_time(const json_t *object, const char *key)
{
    return (int64_t)(json_number_value(json_object_get(object, key)) * 1e6 + 0.5);
}

enum job_state job_state(const json_t *job);
/* "failed (7)", "failed (SIGSEGV)", "held". The caller frees it. */
char *job_label(const json_t *job);
/* The reason where it says more than the label, else "". The caller frees it. */
char *job_reason(const json_t *job);
/* Its owner's name or uid under a shared daemon, else "". The caller frees it. */
char *job_user(const json_t *job);
/* How long its latest attempt ran or has run, in microseconds; -1 when none began. */
int64_t job_run_time(const json_t *job);
/* What tpctl exits with for a job that has ended. */
int job_exit_code(const json_t *job);
/* The same, and names the cause on stderr when the code is not the job's own. */
int job_conclude(const json_t *job);
/* One line on stderr: how it ended and, if asked for, its command. */
void job_note(const json_t *job, bool with_command);
/* The jobs of a list by rising id, then NULL. The caller frees the array alone. */
json_t **jobs_by_id(const json_t *jobs);
