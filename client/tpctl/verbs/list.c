#include "verb.h"

struct list_options {
    uint64_t given;
    int64_t limit;
};

static const struct field rows[] = {
    {FIELD(list_options, limit, FIELD_INT),
     "without JOBS: how many queued, waiting and finished (10)", "N", .short_flag = 'n', .min = 1,
     .max = 1000},
};
static const struct field_table options_table = FIELD_TABLE(list_options, rows);

#ifdef TPCTL_FULL
#include "field_json.h"
#include "job.h"
#include "quantity.h"
#include "report.h"
#include "selection.h"
#include "session.h"
#include "table.h"
#include "text.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* A long listing is printed in parts, so that it needs little memory. */
enum {
    ROWS_AT_ONCE = 4096,
};

enum column {
    ID,
    STATE,
    USER,
    POOL,
    NAME,
    PRIORITY,
    TRIES,
    STARTED,
    TIME,
    WHY,
    COMMAND,
};

static const struct table_column columns[] = {
    [ID] = {"ID", true},
    [STATE] = {"STATE"},
    [USER] = {"USER"},
    [POOL] = {"POOL"},
    [NAME] = {"NAME", .share = 0.12},
    [PRIORITY] = {"PRIORITY", true},
    [TRIES] = {"RUNS", true},
    [STARTED] = {"STARTED"},
    [TIME] = {"TIME", true},
    [WHY] = {"WHY", .share = 0.4},
    [COMMAND] = {"COMMAND", .share = 0.18},
};

static const char *const colors[JOB_STATE_COUNT] = {
    [JOB_RUNNING] = "cyan",    [JOB_SUCCEEDED] = "green", [JOB_FAILED] = "red",
    [JOB_TIMED_OUT] = "red",   [JOB_LOST] = "red",        [JOB_CANCELLED] = "brown",
    [JOB_DISCARDED] = "brown", [JOB_SKIPPED] = "brown",
};

struct listing {
    struct table *table;
    bool json, shows_pool;
    int64_t counts[JOB_STATE_COUNT], shown;
};

static void set_member(struct table *table, enum column column, const json_t *job, const char *key)
{
    table_set(table, column, text_of(json_object_get(job, key)), NULL);
}

/* A failure that has been dealt with must not look like one that has not. */
static char *why(const json_t *job)
{
    AUTO_FREE char *reason = job_reason(job);
    int64_t retry = get_integer(job, "retried_by");
    return retry ? xasprintf("retried by %" PRId64 "%s%s", retry, *reason ? "; " : "", reason)
                 : xstrdup(reason);
}

static void add_row(struct table *table, const json_t *job)
{
    table_add_row(table);
    set_member(table, ID, job, "id");
    table_set(table, STATE, job_label(job), colors[job_state(job)]);
    table_set(table, USER, job_user(job), NULL);
    set_member(table, NAME, job, "name");
    if (get_integer(job, "priority"))
        set_member(table, PRIORITY, job, "priority");
    if (get_integer(job, "attempts") > 1)
        set_member(table, TRIES, job, "attempts");
    if (job_run_time(job) >= 0) {
        table_set(table, STARTED, text_time((double)get_time(job, "started") / SECOND), NULL);
        table_set(table, TIME, xstrdup(duration_format(job_run_time(job)).text), NULL);
    }
    table_set(table, WHY, why(job), NULL);
    table_set(table, COMMAND, text_command(json_object_get(job, "argv")), NULL);
}

static void add_job(json_t *job, void *context)
{
    struct listing *listing = context;
    listing->shown++;
    if (listing->json) {
        report_json(job);
        return;
    }
    listing->counts[job_state(job)]++;
    add_row(listing->table, job);
    if (listing->shows_pool && strcmp(get_word(job, "pool"), POOL_DEFAULT_NAME) != 0)
        set_member(listing->table, POOL, job, "pool");
    if (table_rows(listing->table) == ROWS_AT_ONCE)
        table_flush(listing->table);
}

/* "2 running, 30 queued". Returns their sum. */
static int64_t print_counts(const int64_t counts[JOB_STATE_COUNT])
{
    int64_t total = 0;
    for (int i = 0; i < JOB_STATE_COUNT; i++) {
        int state = i <= JOB_RUNNING ? JOB_RUNNING - i : i;
        if (counts[state])
            printf("%s%" PRId64 " %s", total ? ", " : "", counts[state], job_state_names[state]);
        total += counts[state];
    }
    puts(total ? "" : "no jobs");
    return total;
}

/* Returns how many jobs the pool has. */
static int64_t print_heading(const json_t *pool)
{
    int64_t counts[JOB_STATE_COUNT] = {[JOB_WAITING] = get_integer(pool, "waiting"),
                                       [JOB_QUEUED] = get_integer(pool, "queued"),
                                       [JOB_RUNNING] = get_integer(pool, "active")};
    for (int state = JOB_SUCCEEDED; state < JOB_STATE_COUNT; state++)
        counts[state] = get_integer(json_object_get(pool, "finished"), job_state_names[state]);
    bool is_bold = report_may_decorate(STDOUT_FILENO);
    const char *state = get_word(pool, "state");
    int64_t max = get_integer(pool, "max");
    printf("%s%s%s (%s%" PRId64 " worker%s%s%s%s): ", is_bold ? "\033[1m" : "",
           get_word(pool, "name"), is_bold ? "\033[0m" : "",
           get_integer(pool, "core") < max ? "up to " : "", max, text_plural(max),
           get_flag(pool, "paused") ? ", paused" : "", strcmp(state, "running") ? ", " : "",
           strcmp(state, "running") ? state : "");
    return print_counts(counts);
}

/* An object with a list of jobs, by rising id, for each pool's name. */
static json_t *group_by_pool(const json_t *jobs)
{
    AUTO_FREE json_t **sorted = jobs_by_id(jobs);
    json_t *groups = json_object();
    for (size_t i = 0; sorted[i]; i++) {
        const char *name = get_word(sorted[i], "pool");
        if (!json_object_get(groups, name))
            json_object_set_new(groups, name, json_array());
        json_array_append(json_object_get(groups, name), sorted[i]);
    }
    return groups;
}

static void print_group(struct listing *listing, const json_t *jobs)
{
    for (size_t i = 0; i < json_array_size(jobs); i++)
        add_job(json_array_get(jobs, i), listing);
    table_flush(listing->table);
}

static void print_overview(struct listing *listing, const json_t *overview)
{
    json_auto_t *groups = group_by_pool(json_object_get(overview, "jobs"));
    bool has_more = false, wants_gap = false;
    size_t i;
    json_t *pool, *jobs;
    json_array_foreach(listing->json ? NULL : json_object_get(overview, "pools"), i, pool) {
        jobs = json_object_get(groups, get_word(pool, "name"));
        fputs(wants_gap || (i && jobs) ? "\n" : "", stdout);
        has_more |= print_heading(pool) > (int64_t)json_array_size(jobs);
        print_group(listing, jobs);
        wants_gap = jobs != NULL;
        json_object_del(groups, get_word(pool, "name"));
    }
    const char *name;
    json_object_foreach(groups, name, jobs) {
        if (!listing->json)
            printf("\n%s (removed)\n", name);
        print_group(listing, jobs);
    }
    if (has_more)
        puts("\n'tpctl list --all' shows every job.");
}

static int run(struct invocation *call)
{
    struct listing listing = {table_new(columns, COUNT_OF(columns)), call->format.json};
    json_t *params = selection_params(call);
    if (selector_is_empty(&call->selector)) {
        fields_to_json(&options_table, call->options, 0, params);
        json_auto_t *overview = session_call("job.overview", params);
        print_overview(&listing, overview);
    } else {
        listing.shows_pool = !call->selector.pool;
        selection_each(params, add_job, &listing);
        table_flush(listing.table);
        if (!listing.json && listing.shown != 1)
            print_counts(listing.counts);
    }
    table_free(listing.table);
    return 0;
}
#endif

const struct verb verb_list = {
    .name = "list",
    .alias = "ls",
    .operands = "[JOBS]",
    .max_operands = ANY_NUMBER,
    .summary = "List jobs, one a line; also plain 'tpctl'",
    .details = "Without JOBS: for each pool its totals, the running jobs, the next queued and the\n"
               "last finished.",
    .traits = TAKES_JOBS | TAKES_JSON,
    .options = &options_table,
    .run = FULL_ONLY(run),
};
