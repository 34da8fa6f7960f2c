/* What the core decides about pools: storing them, and the hooks that belong to no worker. */
#include "daemon.h"

#include "strlist.h"

/* The kernel takes no longer variable, and the hook must still start. */
enum {
    MOST_COMMAND_BYTES = 64 << 10,
};

struct pool_task {
    struct store_task task;
    struct stored_pool pool;
};

static void save(struct db *db, struct store_task *task)
{
    db_pool_save(db, &((struct pool_task *)task)->pool);
}

static void remove_pool(struct db *db, struct store_task *task)
{
    const struct stored_pool *pool = &((struct pool_task *)task)->pool;
    db_pool_remove(db, pool->name, pool->origin == ORIGIN_TIED);
}

static void free_task(struct store_task *task, const struct failure *failure)
{
    AUTO_FREE struct pool_task *self = (struct pool_task *)task;
    free(self->pool.name);
    free(self->pool.tie);
    buffer_free(&self->pool.settings);
}

static void add_task(struct daemon *daemon, const struct pool *pool, bool removed)
{
    const struct pool_record *record = &pool->record;
    struct pool_task *self = xmalloc(sizeof *self);
    *self = (struct pool_task){{STORE_CHANGE, removed ? remove_pool : save, free_task},
                               {xstrdup(record->name), xstrdup(record->tie), .state = record->state,
                                .origin = record->origin, .paused = record->paused}};
    fields_pack(&pool_settings_table, &record->given, &self->pool.settings);
    store_add(daemon->store, &self->task);
    rpc_pool_changed(daemon->rpc, pool, removed);
}

void effect_save_pool(void *daemon, const struct pool *pool)
{
    add_task(daemon, pool, false);
}

void effect_remove_pool(void *daemon, const struct pool *pool)
{
    add_task(daemon, pool, true);
}

static struct buffer facts_of(const struct pool *pool, const char *hook)
{
    struct buffer facts = {0};
    strlist_addf(&facts, "TPOOL_HOOK=%s", hook);
    strlist_addf(&facts, "TPOOL_POOL=%s", pool->record.name);
    return facts;
}

/* A pool that is tidying cannot be removed, so the pointer holds. */
struct tidying {
    struct daemon *daemon;
    struct pool *pool;
};

static void tidied(void *context)
{
    AUTO_FREE struct tidying *self = context;
    AUTO_FREE char *name = xstrdup(self->pool->record.name);
    daemon_read_clocks(self->daemon);
    core_pool_tidied(self->daemon->core, self->pool);
    configure_missing_pool(self->daemon, name);
}

static void run_terminated_hook(void *context)
{
    struct tidying *self = context;
    const struct pool_settings *settings = &self->pool->settings;
    CLEANUP(buffer_free) struct buffer facts = facts_of(self->pool, "on-terminated");
    if (settings->on_terminated)
        workers_run_hook(self->daemon->workers, settings->on_terminated, &facts,
                         settings->hook_timeout, tidied, self);
    else
        tidied(self);
}

void effect_tidy(void *daemon, const struct pool *pool)
{
    struct tidying *self = xmalloc(sizeof *self);
    *self = (struct tidying){daemon, (struct pool *)pool};
    daemon_after_sync(daemon, run_terminated_hook, self);
}

void effect_rejected(void *daemon, const struct pool *pool, const struct new_job *job,
                     const char *reason)
{
    if (!pool->settings.on_reject)
        return;
    CLEANUP(buffer_free) struct buffer facts = facts_of(pool, "on-reject");
    CLEANUP(job_spec_free) struct job_spec spec = {0};
    fields_unpack(&job_spec_table, job->spec.data, job->spec.size, &spec);
    for (size_t i = 0; i + 1 < spec.argv.size; i++)
        if (!spec.argv.data[i])
            spec.argv.data[i] = ' ';
    strlist_addf(&facts, "TPOOL_UID=%u", job->pending.owner);
    strlist_addf(&facts, "TPOOL_JOB_NAME=%s", job->name ? job->name : "");
    strlist_addf(&facts, "TPOOL_COMMAND=%.*s", MOST_COMMAND_BYTES, spec.argv.data);
    strlist_addf(&facts, "TPOOL_REASON=%s", reason);
    workers_run_hook(((struct daemon *)daemon)->workers, pool->settings.on_reject, &facts,
                     pool->settings.hook_timeout, NULL, NULL);
}
