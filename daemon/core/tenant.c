/* A pool's launched workers, and how their launches have fared. A launcher runs as the owner of the
 * jobs, so each user of a shared daemon has an account of their own. */
#include "internal.h"

#include "allocation.h"

#include <sys/param.h>

#define FIRST_BACKOFF (500 * MILLISECOND)

enum {
    FAILURES_TO_PAUSE = 5,
    MOST_DOUBLINGS = 7,
};

static bool is_same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static void set_text(char **text, const char *value)
{
    free(*text);
    *text = xstrdup(value);
}

static void backoff_over(struct core *core, struct timer *timer)
{
    pool_touch(core, CONTAINER_OF(timer, struct tenant, backoff)->pool);
}

struct tenant *tenant_find(const struct core *core, const struct pool *pool, uid_t uid)
{
    struct tenant *tenant;
    LIST_FOREACH(tenant, &pool->launch.tenants, link)
        if (!core->is_shared || tenant->uid == uid)
            break;
    return tenant;
}

struct tenant *tenant_open(const struct core *core, struct pool *pool, uid_t uid)
{
    struct tenant *tenant = tenant_find(core, pool, uid);
    if (!tenant) {
        tenant = xmalloc(sizeof *tenant);
        *tenant = (struct tenant){.pool = pool, .uid = uid, .backoff.fire = backoff_over};
        LIST_INSERT_HEAD(&pool->launch.tenants, tenant, link);
    }
    return tenant;
}

void tenants_free(struct core *core, struct pool *pool)
{
    struct tenant *tenant, *next;
    LIST_FOREACH_SAFE(tenant, &pool->launch.tenants, link, next) {
        timer_disarm(&core->timers, &tenant->backoff);
        free(tenant->error);
        free(tenant);
    }
}

static void back_off(struct core *core, struct tenant *tenant)
{
    int64_t pause = MIN(FIRST_BACKOFF << MIN(tenant->failures - 1, MOST_DOUBLINGS), MINUTE);
    timer_arm(&core->timers, &tenant->backoff, STEADY, core->now[STEADY] + pause);
}

static void join(struct tenant *tenant, struct worker *worker)
{
    worker->tenant = tenant;
    worker->place = xcalloc(1, sizeof *worker->place);
    tenant->workers += !worker->guest;
}

static void set_pending(struct worker *worker, bool pending)
{
    int change = worker->guest ? 0 : pending - worker->pending;
    worker->tenant->pending += change;
    worker->pool->launch.pending += change;
    worker->pending = pending;
}

/* After a failure there is one launch for each pause, until one succeeds. */
struct worker *tenant_spawn(struct core *core, struct tenant *tenant, bool guest)
{
    struct pool *pool = tenant->pool;
    if (timer_is_armed(&tenant->backoff) || timer_is_armed(&pool->spawn_timer))
        return NULL;
    struct worker *worker = worker_new(core, pool, pool->last_worker_number + 1, guest);
    join(tenant, worker);
    set_pending(worker, true);
    if (!worker_start(core, worker))
        return NULL;
    if (tenant->failures)
        back_off(core, tenant);
    return worker;
}

void tenant_forget_worker(struct worker *worker)
{
    set_pending(worker, false);
    worker->tenant->workers -= !worker->guest;
    if (worker->tenant->guest == worker)
        worker->tenant->guest = NULL;
    free(worker->place->node);
    free(worker->place->allocation);
    free(worker->place->message);
    free(worker->place);
}

/* Launches that were under way together fail for one reason, and count once. A pool that has other
 * workers has only met a limit of the cluster, and one user's trouble must not pause everyone. */
void tenant_launch_failed(struct core *core, const struct worker *worker, const char *why)
{
    struct pool *pool = worker->pool;
    struct tenant *tenant = worker->tenant;
    set_text(&tenant->error, why);
    if (worker->number > tenant->last_doubted) {
        tenant->last_doubted = pool->last_worker_number;
        tenant->failures++;
        back_off(core, tenant);
    }
    if (tenant->failures >= FAILURES_TO_PAUSE && pool->workers == !worker->guest &&
        !core->is_shared) {
        pool->launch.gave_up = true;
        pool_set_paused(core, pool, true);
    }
}

static void forgive(struct core *core, struct tenant *tenant)
{
    timer_disarm(&core->timers, &tenant->backoff);
    tenant->failures = 0;
    tenant->pool->launch.gave_up = false;
}

void tenant_launch_succeeded(struct core *core, const struct worker *worker)
{
    if (worker->tenant->failures && worker->number > worker->tenant->last_doubted)
        forgive(core, worker->tenant);
}

void tenants_forgive(struct core *core, struct pool *pool)
{
    struct tenant *tenant;
    LIST_FOREACH(tenant, &pool->launch.tenants, link)
        forgive(core, tenant);
}

void tenants_change_launcher(struct core *core, struct pool *pool, const char *launcher)
{
    if (is_same_text(pool->settings.launcher, launcher))
        return;
    pool->launch.asked_length = launcher ? allocation_asked_by(launcher) : 0;
    tenants_forgive(core, pool);
    struct tenant *tenant;
    LIST_FOREACH(tenant, &pool->launch.tenants, link)
        tenant->seen_length = 0;
    struct worker *worker, *next;
    TAILQ_FOREACH_SAFE(worker, &pool->all_workers, link, next) {
        worker->outdated = true;
        if (!worker->job && !worker->unsettled)
            worker_retire(core, worker);
    }
}

void core_worker_launched_by(struct core *core, struct worker *worker, const char *launcher,
                             uid_t owner)
{
    worker->outdated = !is_same_text(worker->pool->settings.launcher, launcher);
    if (launcher)
        join(tenant_open(core, worker->pool, owner), worker);
}

void core_worker_placed(struct core *core, struct worker *worker, const struct place *place)
{
    set_text(&worker->place->node, place->node);
    set_text(&worker->place->allocation, place->allocation);
    set_text(&worker->place->message, place->message);
    worker->place->ends = place->ends;
    worker->place->length = place->length;
    if (!worker->outdated)
        worker->tenant->seen_length = MAX(worker->tenant->seen_length, place->length);
    if (!place->node || !worker->pending)
        return;
    set_pending(worker, false);
    worker->place->since = worker->since = core->now[STEADY];
    if (!worker->pool->queued)
        tenant_launch_succeeded(core, worker);
    pool_touch(core, worker->pool);
    if (!worker->guest)
        worker_rest(core, worker);
    core_settle(core);
}

char *tenant_explain_wait(const struct core *core, const struct job *job)
{
    const struct pool *pool = job->pool;
    const struct tenant *tenant = tenant_find(core, pool, job_owner(core, job));
    if (tenant && pool->launch.gave_up)
        return xasprintf("pool paused, as its launcher keeps failing: %s", tenant->error);
    if (!tenant || pool->record.paused || tenant->pending < tenant->workers)
        return NULL;
    const struct worker *oldest;
    TAILQ_FOREACH(oldest, &pool->all_workers, link) {
        const char *message = oldest->tenant == tenant ? oldest->place->message : NULL;
        if (message)
            return xasprintf("waits for a worker to be launched: %s", message);
    }
    if (tenant->failures)
        return xasprintf("no worker can be started: %s", tenant->error);
    return tenant->pending ? xstrdup("waits for a worker to be launched") : NULL;
}
