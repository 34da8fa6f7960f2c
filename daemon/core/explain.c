/* Why a job waits, in a user's words. */
#include "internal.h"

#include <inttypes.h>
#include <stdio.h>

/* Counting further would make a poll cost more as the queue grows. */
enum {
    MOST_COUNTED = 1000,
    MOST_NAMED = 3,
};

struct id_list {
    char text[96];
    size_t length;
    int64_t count;
};

static void list_id(struct id_list *list, int64_t id)
{
    if (list->count++ < MOST_NAMED)
        list->length +=
            (size_t)snprintf(list->text + list->length, sizeof list->text - list->length,
                             "%s%" PRId64, list->length ? ", " : "", id);
}

static const char *list_text(struct id_list *list, int64_t total)
{
    if (total > MOST_NAMED)
        snprintf(list->text + list->length, sizeof list->text - list->length,
                 " and %" PRId64 " more", total - MOST_NAMED);
    return list->text;
}

static char *explain_blockers(const struct core *core, const struct job_extra *extra)
{
    struct id_list list = {0};
    for (size_t i = extra->after.count; i-- > 0 && list.count < MOST_NAMED;) {
        struct id_range range = extra->after.ranges[i];
        for (int64_t id = range.first; id <= range.last && list.count < MOST_NAMED; id++) {
            const struct job *parent = core_job(core, id);
            if (parent && parent->phase != PHASE_ENDING)
                list_id(&list, id);
        }
    }
    return xasprintf("after %s", list_text(&list, extra->blockers));
}

static char *explain_waiting(const struct core *core, const struct job *job)
{
    const struct job_plan *plan = job_plan(job);
    if (plan->held)
        return xstrdup("held");
    if (job->extra->blockers)
        return explain_blockers(core, job->extra);
    if (!timer_is_armed(&job->extra->due_timer))
        return xstrdup("the daemon is shutting down");
    enum core_clock clock = job_plan_clock(plan);
    const char *what = !plan->attempts ? "starts" : job_is_periodic(job) ? "runs again" : "retries";
    return xasprintf("%s in %s", what, duration_format(plan->due[clock] - core->now[clock]).text);
}

static char *explain_shortage(const struct core *core, const struct shortage *shortage)
{
    AUTO_FREE char *detail = NULL;
    struct id_list holders = {0};
    for (const struct pool *pool = core->pools; pool; pool = pool->hh.next) {
        const struct job *job;
        TAILQ_FOREACH(job, &pool->busy, link)
            if (resources_held_by(job, shortage->name))
                list_id(&holders, job->id);
    }
    if (!shortage->resource || shortage->count > shortage->resource->total)
        detail = xstrdup("the config no longer has that many");
    else if (shortage->reserved_by)
        detail = xasprintf("kept for %" PRId64, shortage->reserved_by);
    else
        detail = xasprintf("held by %s", list_text(&holders, holders.count));
    return xasprintf("needs %" PRId64 " %s (%s)", shortage->count, shortage->name, detail);
}

static char *explain_position(const struct job *job)
{
    static const char *const words[] = {"next", "second", "third"}, *const suffixes[] = {
                                                                        "th", "st", "nd", "rd"};
    int64_t place = queue_ahead_of(job, MOST_COUNTED) + 1;
    if (place > MOST_COUNTED)
        return xasprintf("behind %d or more in the queue", MOST_COUNTED);
    if (place <= (int64_t)COUNT_OF(words))
        return xasprintf("%s in the queue", words[place - 1]);
    return xasprintf("%" PRId64 "%s in the queue", place,
                     suffixes[place % 10 > 3 || place % 100 / 10 == 1 ? 0 : place % 10]);
}

static char *explain_queued(const struct core *core, const struct job *job)
{
    struct shortage shortage;
    char *launching = tenant_explain_wait(core, job);
    if (launching)
        return launching;
    if (job->pool->record.paused)
        return xstrdup("pool paused");
    if (!user_may_start(core, job))
        return xstrdup("its owner has as many jobs running as one user may");
    if (!resources_available(core, job, &shortage))
        return explain_shortage(core, &shortage);
    if (timer_is_armed(&job->pool->spawn_timer) && (!job->pool->workers || job->guest))
        return xasprintf("no worker can be started: %s", job->pool->spawn_trouble);
    return explain_position(job);
}

char *core_job_explain(const struct core *core, const struct job *job)
{
    switch ((enum job_phase)job->phase) {
    case PHASE_WAITING:
        return explain_waiting(core, job);
    case PHASE_QUEUED:
        return explain_queued(core, job);
    case PHASE_ASSIGNED:
    case PHASE_TAKEN:
        return xstrdup("starting");
    case PHASE_RUNNING:
        if (job->run->worker->unsettled)
            return xstrdup("its worker has yet to answer the restarted daemon");
        return xstrdup(job->run->note        ? job->run->note
                       : job->run->cancelled ? "being cancelled"
                                             : NULL);
    case PHASE_DOUBTED:
        return xstrdup("a worker has yet to tell the restarted daemon whether it began");
    case PHASE_ENDING:
        return xstrdup("its result is being stored");
    case PHASE_NEW:
    case PHASE_EVICTED:
        break;
    }
    return NULL;
}
