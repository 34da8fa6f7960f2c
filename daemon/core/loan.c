/* A job that waits for jobs of its own pool could wait for ever, for the place that it holds
 * itself. So it lends that place to them, one at a time. */
#include "internal.h"

#include <inttypes.h>

/* Keeps the search short where a job waits for very many that are not yet queued. */
enum {
    MOST_CANDIDATES = 256,
};

static struct loan *loan_of(struct job *lender)
{
    if (!lender->run->loan) {
        lender->run->loan = xcalloc(1, sizeof(struct loan));
        lender->run->loan->lender = lender;
        LIST_INSERT_HEAD(&lender->pool->loans, lender->run->loan, link);
    }
    return lender->run->loan;
}

void loan_end(struct job *lender)
{
    struct loan *loan = lender->run->loan;
    if (!loan)
        return;
    LIST_REMOVE(loan, link);
    id_set_free(&loan->awaited);
    free(loan);
    lender->run->loan = NULL;
}

bool loans_have_waiter(const struct core *core)
{
    const struct loan *loan;
    for (const struct pool *pool = core->pools; pool; pool = pool->hh.next)
        LIST_FOREACH(loan, &pool->loans, link)
            if (loan->waits > 0)
                return true;
    return false;
}

void core_job_count_waits(struct job *waiter, int change)
{
    struct loan *loan = loan_of(waiter);
    loan->waits += change;
    if (loan->waits <= 0) {
        id_set_free(&loan->awaited);
        loan->first_range = 0;
    }
}

bool core_check_await(const struct job *waiter, const struct pool *pool, struct failure *failure)
{
    if (pool != waiter->pool || pool->settings.type != POOL_SINGLE)
        return true;
    return fail(
        failure, FAILURE_CONFLICT,
        "job %" PRId64
        " cannot wait for a job of its own pool: '%s' is single, and runs one job at a time",
        waiter->id, pool->record.name);
}

static bool is_blocked(const struct job *job)
{
    return job && job->phase == PHASE_WAITING && job->extra->blockers;
}

static void note_awaited(struct core *core, struct job *waiter, const struct job *awaited)
{
    struct loan *loan = loan_of(waiter);
    if (loan->first_range == loan->awaited.count)
        loan->first_range = loan->awaited.count = 0;
    id_set_add(&loan->awaited, awaited->id);
    pool_touch(core, waiter->pool);
}

bool core_job_await(struct core *core, struct job *waiter, const struct job *awaited,
                    struct failure *failure)
{
    if (awaited == waiter)
        return fail(failure, FAILURE_CONFLICT, "job %" PRId64 " cannot wait for itself",
                    waiter->id);
    if (awaited->phase == PHASE_ENDING)
        return true;
    if (!core_check_await(waiter, awaited->pool, failure))
        return false;
    if (awaited->pool == waiter->pool ||
        (is_blocked(awaited) && waiter->pool->settings.type != POOL_SINGLE))
        note_awaited(core, waiter, awaited);
    jobs_queue_kept(core);
    core_settle(core);
    return true;
}

static void forget_ended(const struct core *core, struct loan *loan)
{
    while (loan->first_range < loan->awaited.count) {
        struct id_range *range = &loan->awaited.ranges[loan->first_range];
        const struct job *job = core_job(core, range->first);
        if (job && job->phase != PHASE_ENDING)
            return;
        loan->first_range += range->first++ == range->last;
    }
}

struct search {
    const struct pool *pool;
    int left;
    const struct job *blocked[MOST_CANDIDATES];
    size_t blocked_count;
};

/* A queued job of the pool among `ids`. Notes those that wait for other jobs. */
static struct job *search_among(const struct core *core, struct search *search,
                                const struct id_set *ids, size_t first_range)
{
    for (size_t i = first_range; i < ids->count && search->left; i++) {
        for (int64_t id = ids->ranges[i].first; id <= ids->ranges[i].last && search->left; id++) {
            struct job *job = core_job(core, id);
            search->left--;
            if (job && job->pool == search->pool && job->phase == PHASE_QUEUED && !job->guest)
                return job;
            if (is_blocked(job))
                search->blocked[search->blocked_count++] = job;
        }
    }
    return NULL;
}

/* An awaited job or one that it depends on. Where those are too many to look at, the pool's next.
 */
static struct job *find_borrower(const struct core *core, const struct loan *loan)
{
    struct search search = {loan->lender->pool, MOST_CANDIDATES};
    struct job *job = search_among(core, &search, &loan->awaited, loan->first_range);
    for (size_t i = 0; !job && i < search.blocked_count; i++)
        job = search_among(core, &search, &search.blocked[i]->extra->after, 0);
    if (job || search.left || !search.blocked_count)
        return job;
    return core_pool_next_queued(search.pool, &job, 1) && !job->guest ? job : NULL;
}

void loans_lend(struct core *core, struct pool *pool)
{
    struct loan *loan;
    LIST_FOREACH(loan, &pool->loans, link) {
        const struct job *last = core_job(core, loan->borrower);
        if (!pool->queued || (last && last->guest && last->phase != PHASE_ENDING))
            continue;
        forget_ended(core, loan);
        struct job *borrower = find_borrower(core, loan);
        if (!borrower)
            continue;
        job_enter(core, borrower, PHASE_NEW, false);
        borrower->guest = true;
        job_enter(core, borrower, PHASE_QUEUED, false);
        loan->borrower = borrower->id;
    }
}
