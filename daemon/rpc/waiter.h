/* Someone who wants news of an unfinished job. A zeroed waiter waits for nothing. */
#pragma once

#include "server.h"

struct waiter {
    struct waiter *next, *prev;
    int64_t job;
    /* May not call into the core, nor remove a waiter. After NEWS_ENDED it waits for nothing. */
    void (*tell)(struct waiter *waiter, struct job_news news);
};

void waiter_set(struct rpc *rpc, struct waiter *waiter, int64_t job,
                void (*tell)(struct waiter *waiter, struct job_news news));
void waiter_clear(struct rpc *rpc, struct waiter *waiter);
