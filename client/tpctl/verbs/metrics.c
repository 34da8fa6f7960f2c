/* Prometheus's text format. Names of pools and resources pass name_check, so need no escapes. */
#include "job.h"
#include "session.h"
#include "verb.h"

#include <inttypes.h>
#include <stdio.h>

struct metric {
    const char *name, *type, *member, *help;
};

static const struct metric pool_metrics[] = {
    {"pool_workers", "gauge", "workers", "Workers that the pool has now."},
    {"pool_active_workers", "gauge", "active", "Workers that have a job."},
    {"pool_core_workers", "gauge", "core", "The setting 'core'."},
    {"pool_max_workers", "gauge", "max", "The setting 'max'."},
    {"pool_largest_workers", "gauge", "largest", "The most workers that the pool has had."},
    {"pool_queued_jobs", "gauge", "queued", "Jobs that wait for a worker or a resource."},
    {"pool_waiting_jobs", "gauge", "waiting", "Jobs that wait for a time, a job or a release."},
    {"pool_paused", "gauge", "paused", "1 while the pool is paused."},
    {"pool_completed_runs_total", "counter", "completed", "Runs that its workers finished."},
    {"pool_rejected_jobs_total", "counter", "rejected", "Submits that met a full or closed pool."},
};
static const struct metric resource_metrics[] = {
    {"resource_units", "gauge", "total", "Units that the resource has."},
    {"resource_used_units", "gauge", "used", "Units that jobs hold."},
};

static void print_head(const char *name, const char *type, const char *help)
{
    printf("# HELP tpool_%s %s\n# TYPE tpool_%s %s\n", name, help, name, type);
}

static void print_metric(const struct metric *metric, const char *label, const json_t *owners)
{
    print_head(metric->name, metric->type, metric->help);
    size_t i;
    const json_t *owner;
    json_array_foreach(owners, i, owner)
        printf("tpool_%s{%s=\"%s\"} %" PRId64 "\n", metric->name, label, get_word(owner, "name"),
               get_flag(owner, metric->member) ? 1 : get_integer(owner, metric->member));
}

static void print_finished(const json_t *pools)
{
    print_head("pool_finished_jobs", "gauge", "Finished jobs that are stored, by state.");
    size_t i;
    const json_t *pool;
    json_array_foreach(pools, i, pool)
        for (enum job_state state = JOB_SUCCEEDED; state < JOB_STATE_COUNT; state++)
            printf("tpool_pool_finished_jobs{pool=\"%s\",state=\"%s\"} %" PRId64 "\n",
                   get_word(pool, "name"), job_state_names[state],
                   get_integer(json_object_get(pool, "finished"), job_state_names[state]));
}

static int run(struct invocation *call)
{
    json_auto_t *info = session_call("daemon.info", json_object());
    json_auto_t *list = session_call("pool.list", json_object());
    print_head("start_time_seconds", "gauge", "When the daemon started, in seconds since 1970.");
    printf("tpool_start_time_seconds %.3f\n", json_number_value(json_object_get(info, "started")));
    for (size_t i = 0; i < COUNT_OF(pool_metrics); i++)
        print_metric(&pool_metrics[i], "pool", json_object_get(list, "pools"));
    print_finished(json_object_get(list, "pools"));
    for (size_t i = 0; i < COUNT_OF(resource_metrics); i++)
        print_metric(&resource_metrics[i], "resource", json_object_get(info, "resources"));
    return 0;
}

const struct verb verb_metrics = {
    .name = "metrics",
    .summary = "Print the counters of pools and resources for Prometheus",
    .run = run,
};
