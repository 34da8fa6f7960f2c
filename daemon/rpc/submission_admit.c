/* A submission meets the core. */
#include "submission.h"

#include "access.h"

#include <inttypes.h>

/* Tells the pool that a job found no place in it; a submit that waits does so once. */
static void reject(struct submission *self, struct pool *pool, const struct batch_entry *entry,
                   const char *reason)
{
    const struct rpc_setup *setup = &self->call->rpc->setup;
    if (self->was_rejected)
        return;
    core_pool_rejected(pool);
    setup->host->rejected(setup->context, pool, &entry->job, reason);
}

static struct pool *pool_of(const struct submission *self, const struct batch_entry *entry)
{
    return core_pool(self->call->core, entry->job.pending.pool);
}

static int64_t room_in(const struct submission *self, const struct pool *pool)
{
    return core_pool_room(self->call->core, pool, submission_uid(self));
}

static bool check_entry(struct submission *self, const struct batch_entry *entry,
                        struct failure *failure)
{
    struct core *core = self->call->core;
    struct pool *pool = core_find_pool(core, entry->job.pending.pool, failure);
    if (!pool)
        return false;
    /* A tied pool takes retries for as long as it drains. */
    bool is_revived = self->kind == SUBMIT_RETRY && pool->record.origin == ORIGIN_TIED &&
                      pool->record.state <= POOL_SHUTDOWN && !core->draining;
    if (!is_revived && !core_check_open(core, pool, failure)) {
        if (!core->draining)
            reject(self, pool, entry, failure->message);
        return false;
    }
    const struct job *caller = connection_caller(self->call->connection);
    if (self->options.watch && caller && !core_check_await(caller, pool, failure))
        return false;
    return core_check_job(core, pool, (int32_t)entry->job.pending.priority, entry->plan, failure);
}

static bool check_entries(struct submission *self, struct admission_plan *plan)
{
    if (self->unknown_parent) {
        plan->culprit = self->unknown_parent_of;
        (self->parent_is_foreign ? fail_foreign_job : fail_unknown_job)(&plan->failure,
                                                                        self->unknown_parent);
        return fail_within(&plan->failure, "after");
    }
    if (!core_check_count(self->call->core, submission_uid(self), (int64_t)self->batch->count,
                          &plan->failure))
        return false;
    for (size_t i = 0; i < self->batch->count; i++) {
        plan->culprit = (long)i;
        if (!self->batch->entries[i].existing &&
            !check_entry(self, &self->batch->entries[i], &plan->failure))
            return false;
    }
    return true;
}

static bool needs_room(const struct submission *self, const struct batch_entry *entry)
{
    if (entry->existing || self->kind == SUBMIT_RETRY ||
        core_plan_waits(self->call->core, entry->plan))
        return false;
    for (size_t i = 0; i < entry->job.dependency_count; i++) {
        struct dependency dependency = entry->job.dependencies[i];
        if (dependency.parent < 0 || core_job(self->call->core, dependency.parent) ||
            (!dependency.on_any_end && entry->parent_states[i] != JOB_SUCCEEDED))
            return false;
    }
    return true;
}

/* A job that waited for room in its own pool could wait for ever, for its own place. */
static enum admission wait_for_room(struct submission *self, const struct pool *pool,
                                    int64_t needed, struct admission_plan *plan)
{
    const struct job *caller = connection_caller(self->call->connection);
    if (caller && caller->pool == pool) {
        bool can_lend =
            needed == 1 && self->kind != SUBMIT_ALL && pool->settings.type != POOL_SINGLE;
        plan->verdict = VERDICT_CALLER_RUNS;
        self->admitted = 1;
        return can_lend ? ADMISSION_GRANTED : ADMISSION_REFUSED;
    }
    free(self->full_pool);
    self->full_pool = xstrdup(pool->record.name);
    self->room_needed = needed;
    return ADMISSION_WAITS;
}

static enum admission decide_one(struct submission *self, struct admission_plan *plan)
{
    struct core *core = self->call->core;
    struct batch_entry *entry = &self->batch->entries[0];
    struct pool *pool = pool_of(self, entry), *first = pool;
    if (!needs_room(self, entry))
        return ADMISSION_GRANTED;
    plan->verdict = core_route(core, &pool, submission_uid(self), &plan->failure);
    for (; first != pool; first = core_pool(core, pool_settings_overflow(&first->settings)))
        reject(self, first, entry, "it overflowed");
    if (plan->verdict != VERDICT_ACCEPT)
        reject(self, pool, entry, plan->failure.message);
    self->was_rejected = true;
    if (plan->verdict == VERDICT_REFUSE ||
        !core_check_job(core, pool, (int32_t)entry->job.pending.priority, entry->plan,
                        &plan->failure))
        return ADMISSION_REFUSED;
    if (plan->verdict == VERDICT_BLOCK && wait_for_room(self, pool, 1, plan) != ADMISSION_GRANTED)
        return self->full_pool ? ADMISSION_WAITS : ADMISSION_REFUSED;
    free(entry->job.pending.pool);
    entry->job.pending.pool = xstrdup(pool->record.name);
    return ADMISSION_GRANTED;
}

static int64_t count_needing_room(const struct submission *self, const struct pool *pool)
{
    int64_t count = 0;
    for (size_t i = 0; i < self->batch->count; i++)
        count += needs_room(self, &self->batch->entries[i]) &&
                 pool_of(self, &self->batch->entries[i]) == pool;
    return count;
}

/* How many entries fit, from the first. */
static size_t fitting_prefix(const struct submission *self)
{
    json_auto_t *taken = json_object();
    for (size_t i = 0; i < self->batch->count; i++) {
        const struct batch_entry *entry = &self->batch->entries[i];
        int64_t room = needs_room(self, entry) ? room_in(self, pool_of(self, entry)) : INT64_MAX;
        if (room == INT64_MAX)
            continue;
        json_int_t count = json_integer_value(json_object_get(taken, entry->job.pending.pool));
        if (count == room)
            return i;
        json_object_set_new(taken, entry->job.pending.pool, json_integer(count + 1));
    }
    return self->batch->count;
}

static enum admission decide_many(struct submission *self, struct admission_plan *plan)
{
    self->admitted = fitting_prefix(self);
    if (self->admitted == self->batch->count || (self->kind == SUBMIT_PREFIX && self->admitted))
        return ADMISSION_GRANTED;
    const struct batch_entry *entry = &self->batch->entries[self->admitted];
    struct pool *pool = pool_of(self, entry);
    int64_t needed = self->kind == SUBMIT_PREFIX ? 1 : count_needing_room(self, pool);
    plan->culprit = (long)self->admitted;
    fail(&plan->failure, FAILURE_FULL,
         "pool '%s' is full: it has room for %" PRId64 " of the batch's %" PRId64 " jobs",
         pool->record.name, room_in(self, pool), needed);
    if (self->kind == SUBMIT_PREFIX)
        return wait_for_room(self, pool, needed, plan);
    reject(self, pool, entry, plan->failure.message);
    self->was_rejected = true;
    if (pool->settings.policy != FULL_BLOCK || needed > pool->settings.max + pool->settings.queue)
        return ADMISSION_REFUSED;
    return wait_for_room(self, pool, needed, plan);
}

enum admission submission_decide(struct submission *self, struct admission_plan *plan)
{
    free(self->full_pool);
    self->full_pool = NULL;
    self->admitted = self->batch->count;
    if (!check_entries(self, plan))
        return ADMISSION_REFUSED;
    return self->kind == SUBMIT_ONE ? decide_one(self, plan) : decide_many(self, plan);
}

static void link_parents(struct submission *self, struct batch_entry *entry)
{
    struct core *core = self->call->core;
    for (size_t i = 0; i < entry->job.dependency_count; i++) {
        struct dependency *dependency = &entry->job.dependencies[i];
        enum job_state stored = entry->parent_states ? entry->parent_states[i] : JOB_QUEUED;
        for (int64_t parent = dependency->parent; parent < 0;
             parent = self->batch->entries[-1 - parent].existing)
            stored = self->batch->entries[-1 - parent].existing_state;
        dependency->parent = batch_resolve(self->batch, dependency->parent);
        core_job_depend(core, core_job(core, entry->job.pending.id), dependency->parent,
                        dependency->on_any_end, stored);
    }
}

static json_t *describe_one(const struct submission *self, enum verdict verdict)
{
    const struct batch_entry *entry = &self->batch->entries[0];
    int64_t id = batch_resolve(self->batch, batch_reference(0));
    const struct job *job = core_job(self->call->core, id);
    enum job_state state = !job                                             ? entry->existing_state
                           : job->phase == PHASE_ENDING && !entry->existing ? job->outcome
                                                                            : job->state;
    AUTO_FREE char *reason = entry->existing || !job  ? NULL
                             : state == JOB_DISCARDED ? xstrdup("its pool was full")
                             : state == JOB_SKIPPED   ? core_skip_reason(job->extra->doomed_by)
                                                      : NULL;
    return json_pack("{sI ss ss* so* so*}", "id", (json_int_t)id, "state", job_state_names[state],
                     "reason", reason, "existing", entry->existing ? json_true() : NULL,
                     "caller_runs", verdict == VERDICT_CALLER_RUNS ? json_true() : NULL);
}

static json_t *describe_many(const struct submission *self)
{
    json_t *ids = json_array(), *of = self->kind == SUBMIT_RETRY ? json_array() : NULL;
    for (size_t i = 0; i < self->admitted; i++) {
        json_array_append_new(ids, json_integer(batch_resolve(self->batch, batch_reference(i))));
        if (of)
            json_array_append_new(of, json_integer(self->batch->entries[i].job.retry_of));
    }
    return json_pack("{so so*}", "ids", ids, "of", of);
}

void submission_place(struct submission *self, enum verdict verdict)
{
    struct core *core = self->call->core;
    struct batch_entry *first = self->batch->entries, *end = first + self->admitted;
    for (struct batch_entry *entry = first; entry < end; entry++) {
        entry->job.submitted = core->now[WALL];
        if (!entry->existing)
            entry->job.pending.id =
                core_job_create(core, pool_of(self, entry), entry->job.pending.owner,
                                (int32_t)entry->job.pending.priority, entry->plan)
                    ->id;
    }
    for (struct batch_entry *entry = first; entry < end; entry++)
        if (!entry->existing)
            link_parents(self, entry);
    for (struct batch_entry *entry = first; entry < end; entry++)
        if (!entry->existing)
            entry->evicted = core_job_place(core, core_job(core, entry->job.pending.id), verdict);
    if (verdict == VERDICT_CALLER_RUNS)
        self->call->connection->caller_runs = first->job.pending.id;
    self->result = self->kind == SUBMIT_ONE ? describe_one(self, verdict) : describe_many(self);
}
