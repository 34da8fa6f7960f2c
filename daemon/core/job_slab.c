/* Jobs outlive the requests that bring them. From malloc they would lie scattered among what those
 * requests free, which doubles the daemon's size. */
#include "internal.h"

enum {
    SLAB_JOBS = 4096,
};

struct job_slab {
    struct job_slab *older;
    size_t used;
    struct job jobs[SLAB_JOBS];
};

struct job *job_slab_take(struct core *core)
{
    struct job *job = core->vacant_jobs;
    if (job) {
        core->vacant_jobs = TAILQ_NEXT(job, link);
        return job;
    }
    if (!core->slab || core->slab->used == SLAB_JOBS) {
        struct job_slab *slab = xmalloc(sizeof *slab);
        slab->older = core->slab;
        slab->used = 0;
        core->slab = slab;
    }
    return &core->slab->jobs[core->slab->used++];
}

void job_slab_return(struct core *core, struct job *job)
{
    *job = (struct job){.link.tqe_next = core->vacant_jobs};
    core->vacant_jobs = job;
    if (core->jobs.count == 0 && core->slab->older)
        job_slabs_free(core);
}

void job_slabs_free(struct core *core)
{
    for (struct job_slab *slab; (slab = core->slab); free(slab))
        core->slab = slab->older;
    core->vacant_jobs = NULL;
}
