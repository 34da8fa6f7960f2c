#include "confine.h"

#include "cgroup.h"
#include "job.h"
#include "quantity.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#define CPU_PERIOD (100 * MILLISECOND)

/* NULL where the daemon has no cgroup. */
static char *group_in(const struct worker *worker, const char *branch)
{
    const struct journal_header *header = &worker->recorder.header;
    AUTO_FREE char *stem = journal_stem(header);
    return header->cgroup ? xasprintf("%s/%s/%s", header->cgroup, branch, stem) : NULL;
}

void confine_worker(const struct worker *worker)
{
    AUTO_FREE char *group = group_in(worker, CGROUP_WORKERS);
    if (group && !(cgroup_make(group) && cgroup_write(group, "cgroup.procs", "0")))
        warn("%s cannot enter %s", worker->name, group);
}

/* With swap, a job past its limit would slow the whole machine down instead of ending. A kernel
 * that has no swap has no such file. */
static bool limit_memory(const char *group, int64_t bytes)
{
    return cgroup_write(group, "memory.max", "%" PRId64, bytes) &&
           cgroup_write(group, "memory.oom.group", "1") &&
           (cgroup_write(group, "memory.swap.max", "0") || errno == ENOENT);
}

static bool apply(const char *group, struct job_limits limits, const struct link_order *order,
                  struct failure *failure)
{
    if (limits.memory && !limit_memory(group, limits.memory))
        return fail_errno(failure, "cannot limit its memory in %s", group);
    if (limits.cpus && !cgroup_write(group, "cpu.max", "%" PRId64 " %" PRId64,
                                     limits.cpus * CPU_PERIOD / DECIMAL_ONE, CPU_PERIOD))
        return fail_errno(failure, "cannot limit its CPUs in %s", group);
    /* Niceness counts only within a cgroup. Without the cpu controller there is none to weigh. */
    if (order->has_nice)
        cgroup_write(group, "cpu.weight.nice", "%" PRId64, order->nice);
    return true;
}

bool confine_begin(struct confinement *confinement, const struct worker *worker,
                   const struct job *job, struct failure *failure)
{
    struct job_limits limits = job_limits_of(&job->spec, job->order.pool_limits);
    *confinement = (struct confinement){.entry = -1, .memory = limits.memory};
    if (!limits.memory && !limits.cpus)
        return true;
    AUTO_FREE char *group = group_in(worker, CGROUP_LIMITED);
    if (!group)
        return fail(failure, FAILURE_CONFLICT, "cannot limit its %s: its worker has no cgroup",
                    limits.memory ? "memory" : "CPUs");
    if (!cgroup_remove(group) || !cgroup_make(group))
        return fail_errno(failure, "cannot make the cgroup %s", group);
    if (!apply(group, limits, &job->order, failure))
        return false;
    AUTO_FREE char *entry = xasprintf("%s/cgroup.procs", group);
    confinement->entry = open(entry, O_WRONLY | O_CLOEXEC);
    if (confinement->entry < 0)
        return fail_errno(failure, "%s", entry);
    confinement->group = xstrdup(group);
    return true;
}

char *confine_explain(const struct confinement *confinement)
{
    const char *group = confinement->group;
    if (!group || !cgroup_number(group, "memory.events", "oom_kill"))
        return NULL;
    if (!cgroup_number(group, "memory.events", "oom"))
        return xstrdup("killed because the machine or the service ran out of memory");
    return xasprintf("killed for passing its memory limit of %s",
                     size_format(confinement->memory).text);
}

void confine_end(struct confinement *confinement, struct worker *worker, struct attempt *outcome)
{
    AUTO_FREE char *group = confinement->group;
    if (!group)
        return;
    int64_t peak = cgroup_number(group, "memory.peak", "");
    int64_t cpu_time = cgroup_number(group, "cpu.stat", "usage_usec");
    outcome->peak_memory = peak ? peak : outcome->peak_memory;
    outcome->cpu_time = MAX(outcome->cpu_time, cpu_time);
    descriptor_close(&confinement->entry);
    /* What lives on keeps the cgroup and its limits, so the worker cannot use it again. */
    if (!cgroup_remove(group))
        worker->leaving = true;
}

bool confine_kill_remains(const struct worker *worker)
{
    static const char *const branches[] = {CGROUP_WORKERS, CGROUP_LIMITED};
    bool populated = false;
    for (size_t i = 0; i < COUNT_OF(branches); i++) {
        AUTO_FREE char *group = group_in(worker, branches[i]);
        populated |= group && cgroup_write(group, "cgroup.kill", "1") &&
                     cgroup_number(group, "cgroup.events", "populated");
    }
    return populated;
}
