#include "job_limits.h"

#include "quantity.h"

/* Until its exec a job shares the worker's memory, so a kill before then would take both. */
#define LEAST_MEMORY (INT64_C(8) << 20)
/* The kernel's least quota is 1 ms, and its period 100 ms. */
#define LEAST_CPUS (DECIMAL_ONE / 100)

struct job_limits job_limits_of(const struct job_spec *spec, struct job_limits of_pool)
{
    return (struct job_limits){GIVEN(spec, SPEC_MEMORY) ? spec->memory : of_pool.memory,
                               GIVEN(spec, SPEC_CPUS) ? spec->cpus : of_pool.cpus};
}

bool job_limits_check(struct job_limits limits, struct failure *failure)
{
    if (limits.memory && limits.memory < LEAST_MEMORY)
        return fail(failure, FAILURE_INVALID,
                    "memory: %s is below the least limit, %s; give a size such as 512M or 4G",
                    size_format(limits.memory).text, size_format(LEAST_MEMORY).text);
    return !limits.cpus || limits.cpus >= LEAST_CPUS ||
           fail(failure, FAILURE_INVALID, "cpus: the least limit is 0.01");
}
