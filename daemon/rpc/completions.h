/* A connection's completion queue: the jobs that it watches, in the order in which they end. */
#pragma once

#include "call.h"

struct watch;

struct completions {
    struct connection *connection;
    struct id_map watches;
    TAILQ_HEAD(, watch) ended;
    LIST_HEAD(taker_list, taker) takers;
};

struct taker {
    LIST_ENTRY(taker) link;
    struct call *call; /* NULL while it is in no list */
    call_step *step;
};

struct completions *completions_of(struct connection *connection);
void completions_free(struct completions *completions);
/* A job that the core does not have counts as ended. */
bool completions_watch(struct connection *connection, int64_t id, struct failure *failure);
/* 0 where none has ended. */
int64_t completions_pop(struct completions *completions);
/* Puts a job that was popped back in front. */
void completions_unpop(struct completions *completions, int64_t id);
/* Wakes the call with `step` when one has ended, or none is left. */
void completions_await(struct completions *completions, struct taker *taker, struct call *call,
                       call_step *step);
void taker_clear(struct taker *taker);
