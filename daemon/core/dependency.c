#include "internal.h"

#include <inttypes.h>

static void add_dependent(struct job_extra *parent, struct dependent dependent)
{
    if (parent->dependent_count == parent->dependent_capacity) {
        parent->dependent_capacity = parent->dependent_capacity * 2 + 1;
        parent->dependents =
            xreallocarray(parent->dependents, parent->dependent_capacity, sizeof dependent);
    }
    parent->dependents[parent->dependent_count++] = dependent;
}

void core_job_depend(struct core *core, struct job *job, int64_t parent_id, bool on_any_end,
                     enum job_state stored)
{
    struct job *parent = core_job(core, parent_id);
    if (parent && parent->phase != PHASE_ENDING) {
        add_dependent(job_extra(parent), (struct dependent){job->id, on_any_end});
        id_set_add(&job_extra(job)->after, parent_id);
        job->extra->blockers++;
    } else if (!on_any_end && (parent ? parent->outcome : stored) != JOB_SUCCEEDED) {
        job_extra(job)->doomed_by = parent_id;
    }
}

char *core_skip_reason(int64_t parent)
{
    return xasprintf("job %" PRId64 " did not succeed", parent);
}

static void skip(struct core *core, struct job *job, int64_t parent)
{
    AUTO_FREE char *reason = core_skip_reason(parent);
    job_finish_alone(core, job, JOB_SKIPPED, reason, NULL);
}

bool dependency_skip_if_doomed(struct core *core, struct job *job)
{
    if (!job->extra || !job->extra->doomed_by)
        return false;
    skip(core, job, job->extra->doomed_by);
    dependents_release(core, job);
    return true;
}

/* Adds the children that it skips to `skipped`. */
static void release_children(struct core *core, const struct job *parent, struct id_set *skipped)
{
    for (size_t i = 0; parent->extra && i < parent->extra->dependent_count; i++) {
        struct dependent dependent = parent->extra->dependents[i];
        struct job *child = core_job(core, dependent.id);
        if (!child || child->phase == PHASE_ENDING)
            continue;
        bool satisfied = dependent.on_any_end || parent->outcome == JOB_SUCCEEDED;
        child->extra->blockers--;
        if (!satisfied && child->phase == PHASE_NEW) {
            child->extra->doomed_by = parent->id;
        } else if (!satisfied) {
            skip(core, child, parent->id);
            id_set_append(skipped, (struct id_range){child->id, child->id});
        } else if (child->phase == PHASE_WAITING && !child->extra->blockers) {
            job_line_up(core, child, false);
        }
    }
}

/* Keeps a stack instead of recursing: a chain may be a million jobs long. */
void dependents_release(struct core *core, struct job *parent)
{
    struct id_set skipped = {0};
    release_children(core, parent, &skipped);
    while (skipped.count)
        release_children(core, core_job(core, skipped.ranges[--skipped.count].first), &skipped);
    id_set_free(&skipped);
}
