/* What one attempt of a job may use, with all of its processes. */
#pragma once

#include "job_spec.h"
#include "pool_settings.h"

/* 0 is no limit. */
struct job_limits {
    int64_t memory; /* bytes */
    int64_t cpus;   /* millionths */
};

/* The job's own limits, and its pool's where it names none. */
struct job_limits job_limits_of(const struct job_spec *spec, struct job_limits of_pool);
/* Refuses limits that are too small to hold. */
bool job_limits_check(struct job_limits limits, struct failure *failure);

static inline struct job_limits job_limits_of_pool(const struct pool_settings *settings)
{
    return (struct job_limits){settings->memory, settings->cpus};
}
