/* So that no round trip sits between two very short jobs, a busy worker is offered its next one,
 * and takes it as its own job ends. Until then the job is still queued: whatever would change it,
 * or its turn, first recalls the offer. */
#include "internal.h"

#include "attempt.h"

static void unlink_offer(struct worker *worker)
{
    worker->offer->run->offered_to = NULL;
    worker->offer = NULL;
    worker->pool->offers--;
}

bool offer_recall(struct core *core, struct job *job)
{
    struct worker *worker = job->run ? job->run->offered_to : NULL;
    if (!worker || job->phase == PHASE_TAKEN)
        return !worker;
    if (core->effects->recall(core->host, worker)) {
        unlink_offer(worker);
        return true;
    }
    mark_use(job);
    job_enter(core, job, PHASE_TAKEN, false);
    return false;
}

void offers_recall(struct core *core, struct pool *pool)
{
    for (struct worker *worker = TAILQ_FIRST(&pool->all_workers); worker && pool->offers;
         worker = TAILQ_NEXT(worker, link))
        if (worker->offer)
            offer_recall(core, worker->offer);
}

struct job *offer_close(struct core *core, struct worker *worker)
{
    struct job *job = worker->offer;
    if (!job || offer_recall(core, job))
        return NULL;
    unlink_offer(worker);
    return job;
}

void offer_begin(struct core *core, struct job *job, struct worker *worker, int64_t slot)
{
    worker_bind(worker, job, slot);
    dispatch_note_start(core, job);
    if (job->run->cancelled)
        core->effects->cancel(core->host, job);
}

/* The first of the queue, where all of it is alike and just waits for a worker to finish. */
static struct job *first_on_offer(const struct core *core, const struct pool *pool)
{
    const struct pool_settings *settings = &pool->settings;
    const struct lane *lane = LIST_FIRST(&pool->lanes);
    if (!lane || LIST_NEXT(lane, link) || lane->guest || !dispatch_is_open(core, pool) ||
        pool->typical_run > BRIEF_ATTEMPT / 2 || settings->launcher ||
        settings->type == POOL_SINGLE || !LIST_EMPTY(&pool->loans) || pool->idle ||
        pool->workers > settings->max || dispatch_may_grow(pool))
        return NULL;
    const struct level *level = RB_ROOT(&lane->levels);
    struct job *first = TAILQ_FIRST(&level->jobs);
    return RB_LEFT(level, node) || RB_RIGHT(level, node) || job_needs(first)->size ||
                   !user_may_start(core, first)
               ? NULL
               : first;
}

/* The end of a job with dependents or resources may change which job is next. */
static bool may_take(const struct core *core, const struct worker *worker)
{
    const struct job *job = worker->job;
    return job && job->phase == PHASE_RUNNING && !worker->guest && !worker->place &&
           !worker->unsettled && !job->extra && !job->run->units.size &&
           core->now[STEADY] - job->run->started[STEADY] < BRIEF_ATTEMPT;
}

void offers_review(struct core *core, struct pool *pool)
{
    if (pool->offers && !first_on_offer(core, pool))
        offers_recall(core, pool);
    for (struct worker *worker = TAILQ_FIRST(&pool->all_workers); worker && pool->offers;
         worker = TAILQ_NEXT(worker, link))
        if (worker->offer && !may_take(core, worker))
            offer_recall(core, worker->offer);
}

void offers_make(struct core *core, struct pool *pool)
{
    struct job *job = pool->spare_count ? first_on_offer(core, pool) : NULL;
    for (struct worker *worker = TAILQ_FIRST(&pool->all_workers); worker && job;
         worker = TAILQ_NEXT(worker, link)) {
        while (job && job->run && job->run->offered_to)
            job = TAILQ_NEXT(job, link);
        if (!job || !job->run || job->run->mark != MARK_HELD)
            return;
        if (worker->offer || !may_take(core, worker) ||
            !core->effects->offer(core->host, worker, job))
            continue;
        job->run->offered_to = worker;
        worker->offer = job;
        pool->offers++;
    }
}
