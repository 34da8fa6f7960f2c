/* job.retry: new jobs from old specs. Dependencies move with them: to the new job where the parent
 * is retried too, and else to the parent's latest retry. */
#include "methods.h"
#include "selection.h"
#include "submission.h"

#include <inttypes.h>

enum {
    SLICE_JOBS = 512,
};

struct retry_params {
    uint64_t given;
    char *to;
};

static const struct field retry_rows[] = {{FIELD(retry_params, to, FIELD_NAME)}};
static const struct field_table retry_table = FIELD_TABLE(retry_params, retry_rows);

struct vanished_pool {
    char *name;
    struct buffer settings;
};

struct retry_call {
    struct selection selection;
    struct retry_params params;
    struct submission submission;
    int64_t *ids; /* the selected jobs, then the dependents that were found */
    size_t count, capacity, done;
    struct id_map places; /* by id: its index in `ids`, plus 1, once those are sorted */
    struct core clocks;   /* the core's time and boot, for the store's thread */
    struct vanished_pool *pools;
    size_t pool_count;
    struct environment *old_environment, *new_environment; /* the latest that was renewed */
    bool refused;
    struct failure failure;
};

static size_t place_of(const struct retry_call *self, int64_t id)
{
    return (size_t)(uintptr_t)id_map_get(&self->places, id);
}

static void set_place(struct retry_call *self, size_t index)
{
    id_map_set(&self->places, self->ids[index],
               (void *)(uintptr_t)(index + 1)); // NOLINT(performance-no-int-to-ptr)
}

static void add_job(struct retry_call *self, int64_t id)
{
    if (place_of(self, id))
        return;
    if (self->count == self->capacity) {
        self->capacity = self->capacity * 2 + 16;
        self->ids = xreallocarray(self->ids, self->capacity, sizeof *self->ids);
    }
    self->ids[self->count] = id;
    set_place(self, self->count++);
}

static void find_dependents(struct db *db, struct call *call)
{
    struct retry_call *self = (struct retry_call *)call;
    for (int left = SLICE_JOBS; left && self->done < self->count; left--) {
        CLEANUP(id_set_free) struct id_set found = {0};
        db_skipped_dependents(db, self->ids[self->done++], &found);
        for (size_t i = 0; i < found.count; i++)
            for (int64_t id = found.ranges[i].first; id <= found.ranges[i].last; id++)
                add_job(self, id);
    }
}

static void note_pool(struct db *db, struct retry_call *self, const char *name)
{
    for (size_t i = 0; i < self->pool_count; i++)
        if (strcmp(self->pools[i].name, name) == 0)
            return;
    self->pools = xreallocarray(self->pools, self->pool_count + 1, sizeof *self->pools);
    struct vanished_pool *pool = &self->pools[self->pool_count++];
    *pool = (struct vanished_pool){xstrdup(name)};
    db_removed_pool(db, name, &pool->settings);
}

static void move_dependencies(struct db *db, const struct retry_call *self, struct new_job *job)
{
    for (size_t i = 0; i < job->dependency_count; i++) {
        int64_t *parent = &job->dependencies[i].parent;
        if (!place_of(self, *parent))
            *parent = db_latest_retry(db, *parent);
        if (place_of(self, *parent))
            *parent = batch_reference(place_of(self, *parent) - 1);
    }
}

/* An owner's retry runs with the groups that the owner has now; root's, with those it had. */
static struct environment *renew(struct retry_call *self, struct environment *old)
{
    const struct peer *peer = &self->selection.call.connection->peer;
    if (old->owner != peer->uid || strcmp(old->identity, peer->identity) == 0)
        return old;
    if (old != self->old_environment) {
        struct buffer entries = {0};
        if (old->entries.size)
            buffer_append(&entries, old->entries.data, old->entries.size);
        environment_release(self->old_environment);
        environment_release(self->new_environment);
        self->old_environment = environment_share(old);
        self->new_environment = environment_new(peer->uid, peer->identity, &entries);
    }
    return self->new_environment;
}

static bool copy_job(struct db *db, struct retry_call *self, int64_t id)
{
    static const enum job_spec_row once_only[] = {SPEC_KEY, SPEC_DELAY, SPEC_AT, SPEC_HOLD,
                                                  SPEC_INTERACTIVE};
    CLEANUP(job_record_free) struct job_record record;
    db_job_read(db, id, 0, READ_ENVIRONMENT | READ_DEPENDENCIES, &record);
    if (!record.environment)
        return fail_unknown_job(&self->failure, id);
    for (size_t i = 0; i < COUNT_OF(once_only); i++)
        field_clear(&job_spec_table, &record.spec, once_only[i]);
    if (self->params.to) {
        free(record.spec.pool);
        record.spec.pool = xstrdup(self->params.to);
    }
    note_pool(db, self, record.spec.pool);
    struct batch_entry *entry = batch_add(self->submission.batch, &self->clocks, &record.spec,
                                          renew(self, record.environment), &self->failure);
    if (!entry)
        return false;
    entry->job.retry_of = id;
    move_dependencies(db, self, &entry->job);
    return true;
}

static void copy_jobs(struct db *db, struct call *call)
{
    struct retry_call *self = (struct retry_call *)call;
    for (int left = SLICE_JOBS; left && !self->refused && self->done < self->count; left--)
        self->refused = !copy_job(db, self, self->ids[self->done++]);
}

/* No one holds its tie, so it drains and goes again. */
static void revive_pools(struct retry_call *self)
{
    struct core *core = self->selection.call.core;
    for (size_t i = 0; i < self->pool_count; i++) {
        const struct vanished_pool *pool = &self->pools[i];
        struct pool_record record = {.name = pool->name, .origin = ORIGIN_TIED};
        struct failure left_to_admission;
        if (pool->settings.size && !core_pool(core, pool->name) &&
            fields_unpack(&pool_settings_table, pool->settings.data, pool->settings.size,
                          &record.given))
            core_pool_create(core, &record, &left_to_admission);
        pool_settings_free(&record.given);
    }
}

static void copied(struct call *call)
{
    struct retry_call *self = (struct retry_call *)call;
    if (self->refused) {
        call_fail(call, &self->failure);
    } else if (self->done < self->count) {
        call_store(call, STORE_READ, copy_jobs, copied);
    } else {
        if (call->connection->peer.is_admin)
            revive_pools(self);
        submission_start(&self->submission, call, SUBMIT_RETRY, self->submission.batch);
    }
}

static int by_id(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

static void found_dependents(struct call *call)
{
    struct retry_call *self = (struct retry_call *)call;
    if (self->done < self->count) {
        call_store(call, STORE_READ, find_dependents, found_dependents);
        return;
    }
    if (self->count)
        qsort(self->ids, self->count, sizeof *self->ids, by_id);
    for (size_t i = 0; i < self->count; i++)
        set_place(self, i);
    self->done = 0;
    self->clocks = (struct core){.now = {call->core->now[STEADY], call->core->now[WALL]},
                                 .boot = call->core->boot};
    self->submission.batch = batch_new(&call->connection->peer);
    copied(call);
}

static void selected(struct call *call)
{
    struct retry_call *self = (struct retry_call *)call;
    bool by_ids = selection_is_by_id(&self->selection);
    for (size_t i = 0; i < self->selection.count; i++) {
        const struct scanned_job *job = &self->selection.jobs[i];
        bool can_retry = job_state_is_final(job->state) && !job->forgotten;
        if (can_retry && (!job->retried || (by_ids && !self->selection.selector.states))) {
            add_job(self, job->id);
        } else if (!can_retry && by_ids && self->selection.count == 1) {
            call_refuse(call, FAILURE_CONFLICT, "job %" PRId64 " %s", job->id,
                        job->forgotten ? "was forgotten, and its command with it"
                                       : "has not finished");
            return;
        }
    }
    found_dependents(call);
}

static void retry(struct call *call)
{
    selection_run((struct selection *)call, selected);
}

static void keep_index(void *index)
{
}

static void release(struct call *call)
{
    struct retry_call *self = (struct retry_call *)call;
    for (size_t i = 0; i < self->pool_count; i++) {
        free(self->pools[i].name);
        buffer_free(&self->pools[i].settings);
    }
    environment_release(self->old_environment);
    environment_release(self->new_environment);
    free(self->pools);
    free(self->ids);
    id_map_clear(&self->places, keep_index);
    submission_release(&self->submission);
    selection_release(call);
}

const struct method method_job_retry = {
    METHOD("job.retry", retry_call, retry),
    .records = {SELECTION_RECORD, RECORD(retry_call, params, retry_table),
                RECORD(retry_call, submission.options, submit_options_table)},
    .release = release,
    .has_large_reply = true,
};
