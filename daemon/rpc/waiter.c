#include "waiter.h"

#include <utlist.h>

void waiter_clear(struct rpc *rpc, struct waiter *waiter)
{
    if (!waiter->job)
        return;
    struct waiter *first = id_map_get(&rpc->waiters, waiter->job);
    DL_DELETE(first, waiter);
    id_map_set(&rpc->waiters, waiter->job, first);
    waiter->job = 0;
}

void waiter_set(struct rpc *rpc, struct waiter *waiter, int64_t job,
                void (*tell)(struct waiter *waiter, struct job_news news))
{
    waiter_clear(rpc, waiter);
    waiter->job = job;
    waiter->tell = tell;
    struct waiter *first = id_map_get(&rpc->waiters, job);
    DL_APPEND(first, waiter);
    id_map_set(&rpc->waiters, job, first);
    const struct job *awaited = core_job(rpc->core, job);
    if (awaited && awaited->phase == PHASE_ENDING)
        store_hurry(rpc->setup.store);
}

bool rpc_is_awaited(const struct rpc *rpc, int64_t job)
{
    return id_map_get(&rpc->waiters, job) != NULL;
}

void rpc_tell_waiters(struct rpc *rpc, int64_t job, struct job_news news)
{
    struct waiter *first = id_map_get(&rpc->waiters, job), *waiter, *next;
    if (first && news.kind == NEWS_ENDED)
        id_map_set(&rpc->waiters, job, NULL);
    DL_FOREACH_SAFE(first, waiter, next) {
        if (news.kind == NEWS_ENDED)
            waiter->job = 0;
        waiter->tell(waiter, news);
    }
}
