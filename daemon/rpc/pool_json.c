#include "pool_json.h"

#include "access.h"
#include "bytes_json.h"
#include "job_json.h"

static void add_launch(const struct core *core, const struct worker *worker, json_t *json)
{
    const struct place *place = worker->place;
    json_object_set_new(json, "pending", json_boolean(worker->pending));
    place_to_json(place, json);
    if (place->ends)
        json_object_set_new(json, "allocation_ends",
                            seconds_to_json(place->ends - core->now[STEADY] + core->now[WALL]));
}

static json_t *workers_to_json(const struct rpc *rpc, const struct pool *pool)
{
    json_t *list = json_array();
    const struct worker *worker;
    TAILQ_FOREACH(worker, &pool->all_workers, link) {
        AUTO_FREE char *name = worker_name(worker);
        json_array_append_new(list,
                              json_pack("{ss si so so*}", "name", name, "pid",
                                        rpc->setup.host->worker_pid(worker), "job",
                                        worker->job ? json_integer(worker->job->id) : json_null(),
                                        "guest", worker->guest ? json_true() : NULL));
        if (worker->place)
            add_launch(rpc->core, worker, json_array_get(list, json_array_size(list) - 1));
    }
    return list;
}

json_t *pool_to_json(const struct call *call, const struct pool *pool)
{
    static const char *const origins[] = {[ORIGIN_DEFAULT] = "default",
                                          [ORIGIN_CONFIG] = "config",
                                          [ORIGIN_CLIENT] = "client",
                                          [ORIGIN_TIED] = "tied",
                                          [ORIGIN_DROPPED] = "config"};
    const struct {
        const char *name;
        int64_t value;
    } counts[] = {{"workers", pool->workers},       {"active", pool->active},
                  {"largest", pool->largest},       {"queued", pool->queued},
                  {"waiting", pool->waiting_count}, {"completed", pool->completed},
                  {"rejected", pool->rejected}};

    json_t *json =
        json_pack("{ss ss ss}", "name", pool->record.name, "state",
                  pool_state_names[pool->record.state], "origin", origins[pool->record.origin]);
    fields_to_json(&pool_settings_table, &pool->settings, 0, json);
    json_object_set_new(json, "paused", json_boolean(pool->record.paused));
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        json_object_set_new(json, counts[i].name, json_integer(counts[i].value));
    if (pool->settings.launcher)
        json_object_set_new(json, "pending", json_integer(pool->launch.pending));
    const struct tenant *tenant;
    LIST_FOREACH(tenant, &pool->launch.tenants, link)
        if (tenant->failures && access_owns(call, tenant->uid))
            json_object_set_new(json, "launch_error", message_to_json(tenant->error));
    json_object_set_new(json, "finished", json_object());
    json_object_set_new(json, "worker_list", workers_to_json(call->rpc, pool));
    access_trim_pool(call, json);
    return json;
}

static void keep_total(void *context, const struct pool_total *total)
{
    struct pool_totals *totals = context;
    totals->totals = xreallocarray(totals->totals, totals->count + 1, sizeof *total);
    totals->totals[totals->count++] =
        (struct pool_total){xstrdup(total->pool), total->state, total->count};
}

void pool_totals_read(struct db *db, const char *pool, struct pool_totals *totals)
{
    db_totals_each(db, pool, keep_total, totals);
}

static void apply_total(const struct pool_total *total, json_t *pool)
{
    json_object_set_new(json_object_get(pool, "finished"), job_state_names[total->state],
                        json_integer(total->count));
}

void pool_totals_apply(const struct pool_totals *totals, json_t *pool)
{
    for (size_t i = 0; i < totals->count; i++)
        apply_total(&totals->totals[i], pool);
}

json_t *pools_to_json(const struct call *call, const char *only, const struct pool_totals *totals)
{
    json_t *list = json_array();
    json_auto_t *by_name = json_object();
    for (const struct pool *pool = call->core->pools; pool; pool = pool->hh.next) {
        if (only && strcmp(only, pool->record.name) != 0)
            continue;
        json_t *json = pool_to_json(call, pool);
        json_object_set(by_name, pool->record.name, json);
        json_array_append_new(list, json);
    }
    for (size_t i = 0; i < totals->count; i++)
        apply_total(&totals->totals[i], json_object_get(by_name, totals->totals[i].pool));
    return list;
}

void pool_totals_free(struct pool_totals *totals)
{
    for (size_t i = 0; i < totals->count; i++)
        free(totals->totals[i].pool);
    free(totals->totals);
    *totals = (struct pool_totals){0};
}
