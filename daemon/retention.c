/* Deletes the oldest finished jobs, a slice at a time, where the config limits their age or count.
 * A job that a connected client waits for or reads is spared until that client has gone. */
#include "clock.h"
#include "daemon.h"

#include <sys/param.h>

enum {
    SLICE_JOBS = 256,
    PAUSE_MILLISECONDS = 250,
};

struct retention {
    struct daemon *daemon;
    uv_timer_t timer;
    struct store_task task;
    bool is_busy, check_again;
    struct scanned_job oldest[SLICE_JOBS];
    size_t count;
    int64_t finished, most_kept;
    struct id_set doomed;
};

static void check(uv_timer_t *timer);

static void rest(struct retention *self, uint64_t milliseconds)
{
    self->is_busy = false;
    if (self->check_again)
        milliseconds = MIN(milliseconds, PAUSE_MILLISECONDS);
    if (milliseconds != UINT64_MAX)
        uv_timer_start(&self->timer, check, milliseconds, 0);
}

static void count_finished(void *context, const struct pool_total *total)
{
    *(int64_t *)context += total->count;
}

/* Under a shared daemon the count is each user's own, so that no one's jobs push out another's. */
static void read_oldest(struct db *db, struct store_task *task)
{
    struct retention *self = CONTAINER_OF(task, struct retention, task);
    self->finished = 0;
    uid_t owner = ANY_USER;
    if (!self->daemon->core->is_shared)
        db_totals_each(db, NULL, count_finished, &self->finished);
    else if (self->most_kept >= 0)
        self->finished = db_most_finished(db, &owner);
    self->count = db_jobs_by_end(db, NULL, self->finished > self->most_kept ? owner : ANY_USER,
                                 false, self->oldest, SLICE_JOBS);
}

static void delete_doomed(struct db *db, struct store_task *task)
{
    db_jobs_delete(db, &CONTAINER_OF(task, struct retention, task)->doomed);
}

static void deleted(struct store_task *task, const struct failure *failure)
{
    rest(CONTAINER_OF(task, struct retention, task), failure ? MINUTE / MILLISECOND : 1);
}

static void choose(struct store_task *task, const struct failure *failure)
{
    struct retention *self = CONTAINER_OF(task, struct retention, task);
    const struct config *config = &self->daemon->config;
    int64_t now = clock_wall(),
            surplus = self->most_kept < 0 ? 0 : self->finished - self->most_kept;
    uint64_t next = UINT64_MAX;
    self->doomed.count = 0;
    for (size_t i = 0; !failure && i < self->count; i++) {
        int64_t left = config->retention_age < 0
                           ? TIME_NEVER
                           : self->oldest[i].ended + config->retention_age - now;
        if ((int64_t)i >= surplus && left > 0)
            next = left == TIME_NEVER
                       ? next
                       : MIN(next, (uint64_t)(left / MILLISECOND + PAUSE_MILLISECONDS));
        else if (rpc_is_wanted(self->daemon->rpc, self->oldest[i].id))
            next = MIN(next, (uint64_t)(SECOND / MILLISECOND));
        else
            id_set_add(&self->doomed, self->oldest[i].id);
    }
    if (!self->doomed.count) {
        rest(self, next);
        return;
    }
    self->task = (struct store_task){STORE_DELETE, delete_doomed, deleted};
    store_add(self->daemon->store, &self->task);
}

static void check(uv_timer_t *timer)
{
    struct retention *self = timer->data;
    self->is_busy = true;
    self->most_kept = self->daemon->config.retention_count;
    self->check_again = false;
    self->task = (struct store_task){STORE_READ, read_oldest, choose};
    store_add(self->daemon->store, &self->task);
}

void retention_check_soon(struct daemon *daemon)
{
    if (daemon->config.retention_age < 0 && daemon->config.retention_count < 0)
        return;
    if (!daemon->retention) {
        daemon->retention = xcalloc(1, sizeof *daemon->retention);
        daemon->retention->daemon = daemon;
        uv_timer_init(daemon->loop, &daemon->retention->timer);
        daemon->retention->timer.data = daemon->retention;
    }
    struct retention *self = daemon->retention;
    if (!self->is_busy && !self->check_again)
        uv_timer_start(&self->timer, check, PAUSE_MILLISECONDS, 0);
    self->check_again = true;
}
