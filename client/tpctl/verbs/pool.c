/* The verbs on one pool. Their own flags are parameters of their method. */
#include "field_json.h"
#include "job.h"
#include "report.h"
#include "selection.h"
#include "session.h"
#include "text.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

struct pool_options {
    uint64_t given;
    int64_t timeout;
    bool now, one;
};

static json_t *call_method(struct invocation *call)
{
    json_t *params = json_object();
    tpool_set_text(params, "name", call->operand_count ? call->operands[0] : POOL_DEFAULT_NAME);
    fields_to_json(&pool_settings_table, &call->settings, 0, params);
    if (call->verb->options)
        fields_to_json(call->verb->options, call->options, 0, params);
    json_t *pool = session_call(call->verb->data, params);
    const json_t *notes = json_object_get(pool, "notes");
    for (size_t i = 0; i < json_array_size(notes); i++) {
        AUTO_FREE char *text = text_of(json_array_get(notes, i));
        note("%s", text);
    }
    if (call->format.json)
        report_json(pool);
    return pool;
}

static int run(struct invocation *call)
{
    json_auto_t *pool = call_method(call);
    if (!call->format.json)
        ids_print(json_object_get(pool, "unstarted"), false);
    return 0;
}

static int run_set(struct invocation *call)
{
    if (!call->settings.given)
        die("pool set needs a setting; see 'tpctl help pool set'");
    return run(call);
}

static int run_resume(struct invocation *call)
{
    json_auto_t *pool = call_method(call);
    if (strcmp(get_word(pool, "state"), "running") != 0)
        note("pool '%s' stays shut down; for new jobs, remove it and make it anew",
             get_word(pool, "name"));
    return 0;
}

static void print_workers(const json_t *workers)
{
    for (size_t i = 0; i < json_array_size(workers); i++) {
        const json_t *worker = json_array_get(workers, i);
        AUTO_FREE char *doing = text_worker_state(worker);
        AUTO_FREE char *place = text_place(worker);
        report_fact(i ? "" : "worker", "%s (pid %" PRId64 "%s%s): %s", get_word(worker, "name"),
                    get_integer(worker, "pid"), *place ? ", " : "", place, doing);
    }
}

static int run_show(struct invocation *call)
{
    static const char *const counts[] = {"workers", "pending", "active",    "largest",
                                         "queued",  "waiting", "completed", "rejected"};
    json_auto_t *pool = call_method(call);
    if (call->format.json)
        return 0;
    printf("pool %s: %s\n", get_word(pool, "name"), get_word(pool, "state"));
    for (size_t row = 0; row < pool_settings_table.count; row++)
        if (pool_settings_table.fields[row].help)
            report_field(&pool_settings_table.fields[row], pool);
    report_value("origin", json_object_get(pool, "origin"));
    putchar('\n');
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        report_value(counts[i], json_object_get(pool, counts[i]));
    const char *state;
    json_t *count;
    json_object_foreach(json_object_get(pool, "finished"), state, count)
        if (json_integer_value(count))
            report_value(state, count);
    report_value("launch error", json_object_get(pool, "launch_error"));
    print_workers(json_object_get(pool, "worker_list"));
    return 0;
}

#define ROW(member, type) FIELD(pool_options, member, type)
static const struct field prestart_rows[] = {{ROW(one, FIELD_BOOL), "start one worker only"}};
static const struct field shutdown_rows[] = {
    {ROW(now, FIELD_BOOL), "cancel its jobs, and print the ids of those that never started"}};
static const struct field await_rows[] = {
    {ROW(timeout, FIELD_DURATION), "give up waiting after this long", "D"}};
static const struct field_table prestart_table = FIELD_TABLE(pool_options, prestart_rows);
static const struct field_table shutdown_table = FIELD_TABLE(pool_options, shutdown_rows);
static const struct field_table await_table = FIELD_TABLE(pool_options, await_rows);

#define ON_POOL(word, more_traits)                                                                 \
    .name = "pool " #word, .data = "pool." #word, .operands = "NAME", .min_operands = 1,           \
    .max_operands = 1, .traits = TAKES_JSON | (more_traits)

const struct verb verb_pool_show = {
    .name = "pool show",
    .data = "pool.get",
    .operands = "[NAME]",
    .max_operands = 1,
    .summary = "Show a pool's settings, counts and workers",
    .traits = TAKES_JSON,
    .run = run_show,
};

const struct verb verb_pool_create = {
    ON_POOL(create, TAKES_SETTINGS),
    .summary = "Make a pool",
    .details = "Unless given, core and max equal each other or the number of CPUs, and the queue\n"
               "is unbounded. The pool is kept across restarts of the daemon.",
    .run = run,
};

const struct verb verb_pool_set = {
    ON_POOL(set, TAKES_SETTINGS),
    .summary = "Change a pool's settings, all at once or none",
    .details = "No running job is ended. A switch is turned off as in --no-eager.",
    .run = run_set,
};

const struct verb verb_pool_pause = {
    ON_POOL(pause, 0),
    .summary = "Start no more jobs in a pool; the running go on",
    .run = run,
};

const struct verb verb_pool_resume = {
    ON_POOL(resume, 0),
    .summary = "Let a paused pool start jobs",
    .run = run_resume,
};

const struct verb verb_pool_prestart = {
    ON_POOL(prestart, 0),
    .summary = "Start a pool's core workers now",
    .options = &prestart_table,
    .run = run,
};

const struct verb verb_pool_shutdown = {
    ON_POOL(shutdown, 0),
    .summary = "Refuse new jobs, and let the pool finish those it has",
    .details = "Periodic jobs end. This cannot be undone, but a terminated pool can be removed\n"
               "and made anew. 'tpctl pool await' waits for the end.",
    .options = &shutdown_table,
    .run = run,
};

const struct verb verb_pool_await = {
    ON_POOL(await, 0),
    .alias = "pool wait",
    .summary = "Wait until a pool that is shut down has terminated",
    .options = &await_table,
    .run = run,
};

const struct verb verb_pool_remove = {
    ON_POOL(remove, 0),
    .summary = "Remove a pool that has no unfinished job",
    .run = run,
};
