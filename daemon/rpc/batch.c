#include "batch.h"

#include "login.h"
#include "strlist.h"
#include "tpool_limits.h"

enum {
    DEFAULT_UMASK = 022,
};

struct batch *batch_new(const struct peer *peer)
{
    struct batch *batch = xcalloc(1, sizeof *batch);
    batch->usage = peer->is_admin ? NULL : peer->usage;
    return batch;
}

static void entry_free(struct batch_entry *entry)
{
    struct new_job *job = &entry->job;
    free(job->pending.pool);
    buffer_free(&job->pending.plan);
    buffer_free(&job->spec);
    environment_release(job->environment);
    free(job->name);
    free(job->key);
    free(job->dependencies);
    job_plan_free(entry->plan);
    for (int any = 0; entry->parent_names && any < 2; any++)
        buffer_free(&entry->parent_names[any]);
    free(entry->parent_names);
    free(entry->parent_states);
}

void batch_free(struct batch *batch)
{
    if (!batch)
        return;
    for (size_t i = 0; i < batch->count; i++)
        entry_free(&batch->entries[i]);
    if (batch->usage)
        batch->usage->batch_bytes -= batch->bytes;
    free(batch->entries);
    free(batch);
}

int64_t batch_resolve(const struct batch *batch, int64_t reference)
{
    while (reference < 0) {
        const struct batch_entry *entry = &batch->entries[-1 - reference];
        reference = entry->existing ? entry->existing : entry->job.pending.id;
    }
    return reference;
}

struct environment *batch_environment(struct job_spec *spec, const struct peer *peer)
{
    if (!GIVEN(spec, SPEC_ENV))
        login_add_env(&spec->env, peer->uid);
    UNGIVE(spec, SPEC_ENV);
    return environment_new(peer->uid, peer->identity, &spec->env);
}

void batch_default_cwd(struct job_spec *spec, const struct peer *peer)
{
    if (!spec->cwd)
        spec->cwd = xstrdup(login_home(peer->uid));
    GIVE(spec, SPEC_CWD);
}

void batch_add_dependency(struct new_job *job, int64_t parent, bool on_any_end)
{
    size_t count = job->dependency_count++;
    if ((count & (count - 1)) == 0)
        job->dependencies =
            xreallocarray(job->dependencies, count ? count * 2 : 1, sizeof *job->dependencies);
    job->dependencies[count] = (struct dependency){parent, on_any_end};
}

static void take_dependencies(struct batch_entry *entry, struct job_spec *spec)
{
    struct job_references *lists[] = {&spec->after, &spec->after_any};
    for (int any = 0; any < 2; any++) {
        struct id_set *ids = &lists[any]->ids;
        id_set_normalize(ids);
        for (size_t i = 0; i < ids->count; i++)
            for (int64_t id = ids->ranges[i].first; id <= ids->ranges[i].last; id++)
                batch_add_dependency(&entry->job, id, any);
        if (!lists[any]->names.size)
            continue;
        if (!entry->parent_names)
            entry->parent_names = xcalloc(2, sizeof *entry->parent_names);
        buffer_append(&entry->parent_names[any], lists[any]->names.data, lists[any]->names.size);
    }
}

static void pack_spec(struct new_job *job, struct job_spec *spec)
{
    if (!GIVEN(spec, SPEC_UMASK))
        spec->umask = DEFAULT_UMASK;
    job->pending.pool = xstrdup(spec->pool ? spec->pool : POOL_DEFAULT_NAME);
    job->pending.priority = spec->priority;
    field_clear(&job_spec_table, spec, SPEC_POOL);
    field_clear(&job_spec_table, spec, SPEC_PRIORITY);
    CLEANUP(buffer_free) struct buffer packed = {0};
    fields_pack(&job_spec_table, spec, &packed);
    /* A copy has no spare room, which would count towards the batch's limit. */
    buffer_append(&job->spec, packed.data, packed.size);
}

static size_t entry_bytes(const struct batch_entry *entry)
{
    size_t names =
        entry->parent_names ? entry->parent_names[0].capacity + entry->parent_names[1].capacity : 0;
    return sizeof *entry + entry->job.spec.capacity + names +
           entry->job.dependency_count * sizeof(struct dependency);
}

bool batch_count_bytes(struct batch *batch, size_t bytes, struct failure *failure)
{
    batch->bytes += bytes;
    if (batch->usage &&
        atomic_fetch_add(&batch->usage->batch_bytes, bytes) + bytes > SHARE_BATCH_BYTES)
        return fail(failure, FAILURE_LIMIT, "the batches of one user may take %d MiB at most",
                    SHARE_BATCH_BYTES >> 20);
    return batch->bytes <= LIMIT_BATCH_BYTES ||
           fail(failure, FAILURE_LIMIT, "a batch may take %d MiB at most", LIMIT_BATCH_BYTES >> 20);
}

/* A pool that is missing is refused later. */
static bool check_limits(const struct core *core, const struct job_spec *spec,
                         struct failure *failure)
{
    const struct pool *pool = core_pool(core, spec->pool ? spec->pool : POOL_DEFAULT_NAME);
    return !pool ||
           core_check_limits(core, &pool->settings,
                             job_limits_of(spec, job_limits_of_pool(&pool->settings)), failure);
}

struct batch_entry *batch_add(struct batch *batch, const struct core *core, struct job_spec *spec,
                              struct environment *environment, struct failure *failure)
{
    if (!job_spec_check(spec, failure) || !check_limits(core, spec, failure))
        return NULL;
    if (batch->count == batch->capacity) {
        batch->capacity = batch->capacity * 2 + 1;
        batch->entries = xreallocarray(batch->entries, batch->capacity, sizeof *batch->entries);
    }
    bool shares = batch->count && batch->entries[batch->count - 1].job.environment == environment;
    struct batch_entry *entry = &batch->entries[batch->count++];
    *entry = (struct batch_entry){
        .job = {.pending.owner = environment->owner,
                .environment = environment_share(environment),
                .name = xstrdup(spec->name),
                .key = xstrdup(spec->key),
                .forget = spec->forget},
        .plan = job_plan_new(spec, core->now, core->boot),
    };
    if (entry->plan)
        fields_pack(&job_plan_table, entry->plan, &entry->job.pending.plan);
    take_dependencies(entry, spec);
    pack_spec(&entry->job, spec);
    batch->needs_lookup |= entry->job.key || entry->job.dependency_count;
    return batch_count_bytes(batch, entry_bytes(entry) + (shares ? 0 : environment->entries.size),
                             failure)
               ? entry
               : NULL;
}
