/* From the store and the workers' journals back into the core. */
#include "daemon.h"

#include "layout.h"

struct restoring {
    struct core *core;
    struct pool *last_pool;
    bool is_damaged;
};

static void restore_pool(void *context, const struct stored_pool *stored)
{
    struct restoring *restoring = context;
    struct pool_record record = {stored->name, stored->tie, .state = (enum pool_state)stored->state,
                                 .origin = (enum pool_origin)stored->origin,
                                 .paused = stored->paused};
    struct failure failure;
    restoring->is_damaged |= !stored->name || (uint64_t)stored->state > POOL_TERMINATED ||
                             (uint64_t)stored->origin > ORIGIN_DROPPED ||
                             !fields_unpack(&pool_settings_table, stored->settings.data,
                                            stored->settings.size, &record.given) ||
                             !core_pool_create(restoring->core, &record, &failure);
    pool_settings_free(&record.given);
}

static void restore_job(void *context, const struct pending_job *job)
{
    struct restoring *restoring = context;
    struct job_plan plan = {0};
    if (job->pool &&
        (!restoring->last_pool || strcmp(restoring->last_pool->record.name, job->pool) != 0))
        restoring->last_pool = core_pool(restoring->core, job->pool);
    if (!job->pool || !restoring->last_pool || job->id < 1 ||
        !fields_unpack(&job_plan_table, job->plan.data, job->plan.size, &plan))
        restoring->is_damaged = true;
    else
        core_job_restore(restoring->core, restoring->last_pool, job->id, job->owner,
                         (int32_t)job->priority, job->plan.size ? &plan : NULL, job->marked_in);
    buffer_free(&plan.need);
}

/* One that is marked was past its dependencies. */
static void restore_dependency(void *context, int64_t id, struct dependency dependency,
                               enum job_state state)
{
    struct core *core = ((struct restoring *)context)->core;
    struct job *job = core_job(core, id);
    if (job && job->phase == PHASE_NEW)
        core_job_depend(core, job, dependency.parent, dependency.on_any_end, state);
}

bool restore_state(struct daemon *daemon, struct db *db, struct failure *failure)
{
    struct restoring restoring = {daemon->core};
    daemon_read_clocks(daemon);
    store_claim(daemon->store, &daemon->instance);
    if (daemon->core->is_shared)
        db_share(db);
    db_pools_each(db, restore_pool, &restoring);
    db_pending_each(db, restore_job, &restoring);
    db_dependencies_each(db, restore_dependency, &restoring);
    if (!db_check(db, failure))
        return fail_within(failure, "cannot use %s", daemon->home.directory);
    if (restoring.is_damaged)
        return fail(failure, FAILURE_NOT_STORED,
                    "cannot use %s: " LAYOUT_STORE " is damaged (a pool or job cannot be read)",
                    daemon->home.directory);
    core_place_restored(daemon->core);
    configure_apply(daemon);
    return workers_adopt(daemon->workers, failure);
}
