/* What `tpctl top` knows. It never waits for the daemon, so the keys work while that is away. */
#pragma once

#include "buffer.h"
#include "output.h"

enum {
    HISTORY_SECONDS = 240,
};

/* A pool's past, a sample a second, the newest last. */
struct top_history {
    int64_t queued[HISTORY_SECONDS], completed[HISTORY_SECONDS];
    int64_t total_completed;
    size_t count;
};

enum top_request {
    ASK_INFO,
    ASK_OVERVIEW,
    ASK_CHOSEN,
    ASK_SIZES,
    ASK_TAIL,
    ASK_ACTION,
    TOP_REQUESTS,
};

struct top_model {
    const char *pool; /* NULL for all */
    json_t *pools, *resources;
    json_t *jobs;                 /* in the order shown */
    json_t *chosen;               /* one of them, or NULL when there is none */
    bool is_pinned;               /* the user chose it, so it stays listed */
    struct buffer tails[STREAMS]; /* the end of its output */
    char *trouble;                /* why what is shown is out of date, or NULL */
    char *outcome;                /* of the last action, or NULL */

    json_t *histories; /* for each pool's name, the bytes of its history */
    struct tpool_future *requests[TOP_REQUESTS];
    int64_t refresh_at, asked_at, sample_at, acted_on;
};

/* Takes the answers that have come and asks again when it is time. Returns when to call again. */
int64_t top_model_advance(struct top_model *model);
size_t top_model_chosen_row(const struct top_model *model);
/* Chooses the job that many rows further down, or the nearest. */
void top_model_move(struct top_model *model, long rows);
/* `method` is job.cancel or job.retry. */
void top_model_act(struct top_model *model, const char *method, int64_t id);
struct top_history top_model_history(const struct top_model *model, const json_t *pool);
void top_model_free(struct top_model *model);
