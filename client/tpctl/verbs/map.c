#include "clock.h"
#include "collector.h"
#include "job.h"
#include "map_feeder.h"
#include "report.h"
#include "selection.h"
#include "sink.h"
#include "submission.h"
#include "tpool_limits.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

/* Once stopped, how long a submit that may be waiting for room still gets to be answered. */
#define SUBMIT_GRACE (2 * SECOND)

/* Endless input must cost bounded memory, here and in the daemon. */
enum {
    UNFINISHED_MAX = 100000,
    HELD_MAX = 500000,
};

struct map_options {
    uint64_t given;
    char *range;
    int64_t jobs, deadline;
    bool null, quiet, as_completed, any, fail_fast, detach;
};

#define ROW(member, type) FIELD(map_options, member, type)
static const struct field rows[] = {
    {ROW(null, FIELD_BOOL), "items end with NUL, as from find -print0", .short_flag = '0'},
    {ROW(range, FIELD_TEXT), "the items are these numbers, not stdin", "A-B"},
    {ROW(jobs, FIELD_INT), "run N at a time, in a pool of its own", "N", .short_flag = 'j',
     .min = 1, .max = LIMIT_WORKERS},
    {ROW(quiet, FIELD_BOOL), "print no output", .short_flag = 'q'},
    {ROW(as_completed, FIELD_BOOL), "print in order of finishing"},
    {ROW(any, FIELD_BOOL), "print the first success and cancel the rest"},
    {ROW(fail_fast, FIELD_BOOL), "cancel the rest at the first failure"},
    {ROW(deadline, FIELD_DURATION), "cancel what is unfinished after this long", "D", .min = 1},
    {ROW(detach, FIELD_BOOL), "print the ids and leave"},
};
static const struct field_table table = FIELD_TABLE(map_options, rows);

enum stop {
    GOING,
    STOP_INTERRUPTED,
    STOP_NO_OUTPUT,
    STOP_WON,
    STOP_FAILED,
    STOP_DEADLINE,
    STOP_FAULT, /* bad input or a refusal: the jobs before it still count */
};

struct map {
    const struct map_options *options;
    struct map_feeder feeder;
    struct collector collector;
    char *own_pool;
    int64_t deadline, cancelled_at;
    enum stop stop;
    bool has_cancelled;
    bool is_detached; /* from the start, or since the terminal was lost */
};

static void check_options(const struct invocation *call)
{
    const struct map_options *options = call->options;
    if (options->jobs && call->spec.pool)
        die("-j makes a pool of its own, so it cannot go with -p");
    if (options->detach && (options->any || options->fail_fast || options->deadline))
        die("--detach leaves at once, so it cannot go with --any, --fail-fast or --deadline");
    if (options->any && options->fail_fast)
        die("--any and --fail-fast cannot be used together");
    if (options->range && options->null)
        die("--range reads no input, so it cannot go with -0");
    if (call->spec.key)
        die("--key names one job, so it cannot go with map");
    if (job_spec_is_periodic(&call->spec) && (!options->detach || options->jobs))
        die("periodic jobs never end, so map takes them only with --detach and without -j");
}

static void make_pool(struct map *map)
{
    AUTO_FREE char *tie = xasprintf("%08x%08x", arc4random(), arc4random());
    map->own_pool = xasprintf("map-%.8s", tie);
    struct tpool_future *made =
        session_start("pool.create", json_pack("{sssssIss}", "name", map->own_pool, "type", "fixed",
                                               "size", (json_int_t)map->options->jobs, "tie", tie));
    if (!tpool_future_result(made) && tpool_future_error(made)->code == TPOOL_ERROR_DENIED)
        die("-j needs a pool of its own: %s", tpool_future_error(made)->message);
    json_decref(session_finish(made));
    tpool_set_text(map->feeder.shared, "pool", map->own_pool);
}

static void prepare(struct map *map, struct invocation *call)
{
    const struct map_options *options = map->options;
    struct map_feeder *feeder = &map->feeder;
    struct failure failure;
    submission_take_command(call);
    if (!map_template_init(&feeder->template, &call->spec.argv, call->command.shell_text, &failure))
        die("%s", failure.message);
    feeder->items.separator = options->null ? '\0' : '\n';
    if (options->range && !map_items_set_range(&feeder->items, options->range))
        die("--range: '%s' is not a range such as 1-100", options->range);
    if (!options->range && isatty(STDIN_FILENO))
        note("reading items from the terminal, one a line; Ctrl-D ends them");
    /* The daemon would drop the output before it is read, so the jobs are cleaned from here. */
    if (!options->detach && !options->quiet)
        UNGIVE(&call->spec, SPEC_FORGET);
    map_feeder_share(feeder, &call->spec);
    feeder->watches = !options->detach;
    if (options->jobs)
        make_pool(map);
    session_catch(SIGINT);
    session_catch(SIGHUP);
    signal(SIGPIPE, SIG_IGN);
    if (!options->detach && (options->range || !isatty(STDIN_FILENO)))
        progress_start();
}

/* Takes over the future. A failure is no reason to keep the results from the user. */
static void tidy(struct tpool_future *future)
{
    const struct tpool_error *error = tpool_future_error(future);
    if (error && error->code != TPOOL_ERROR_UNKNOWN_POOL)
        note("%s", error->message);
    tpool_future_free(future);
}

static void cancel(struct map *map)
{
    map->has_cancelled = true;
    if (map->collector.order.count)
        json_decref(session_call("job.cancel", ids_to_params(&map->collector.order)));
    /* That may have taken long, and made room for the submit. */
    map->cancelled_at = clock_steady();
}

static void take_accepted(struct map *map)
{
    json_auto_t *ids = map_feeder_accepted(&map->feeder);
    for (size_t i = 0; i < json_array_size(ids); i++)
        collector_expect(&map->collector, json_integer_value(json_array_get(ids, i)));
    if (ids && map->options->detach)
        ids_print(ids, map->collector.json);
    if (ids && map->has_cancelled)
        cancel(map);
}

static enum stop reason_to_stop(const struct map *map)
{
    const struct collector *collector = &map->collector;
    bool has_work = collector_unfinished(collector) || !map_feeder_is_complete(&map->feeder);
    if (session_interrupted())
        return STOP_INTERRUPTED;
    if (!map->is_detached && sink_error())
        return STOP_NO_OUTPUT;
    if (collector->any && collector->winner)
        return STOP_WON;
    if (map->options->fail_fast && collector->progress.failed)
        return STOP_FAILED;
    if (!map->is_detached && has_work && clock_steady() >= map->deadline)
        return STOP_DEADLINE;
    return map->feeder.refusal.code || map->feeder.items.failure.kind ? STOP_FAULT : GOING;
}

/* With the terminal gone nothing is cancelled: the rest is submitted, and runs. */
static void notice_hang_up(struct map *map)
{
    if (!session_caught(SIGHUP) && sink_error() != EIO)
        return;
    map->is_detached = map->collector.is_closed = true;
    map->deadline = NEVER;
}

static void consider_stopping(struct map *map)
{
    enum stop stop = map->has_cancelled ? GOING : reason_to_stop(map);
    if (stop == GOING || stop == map->stop)
        return;
    map->stop = stop;
    map->deadline = stop == STOP_FAULT ? map->deadline : NEVER;
    map->collector.is_closed |= stop == STOP_INTERRUPTED;
    map->collector.is_urgent = true;
    if (stop != STOP_FAULT)
        cancel(map);
}

static bool is_over(const struct map *map)
{
    bool is_fed = map->stop ? !map->feeder.submit : map_feeder_is_complete(&map->feeder);
    if (map->has_cancelled && clock_steady() >= map->cancelled_at + SUBMIT_GRACE)
        is_fed |= !tpool_future_done(map->feeder.submit);
    bool wants_results = !map->is_detached && map->stop != STOP_INTERRUPTED &&
                         map->stop != STOP_NO_OUTPUT && map->stop != STOP_WON;
    return is_fed && (!wants_results || collector_unfinished(&map->collector) == 0);
}

static int64_t step(struct map *map)
{
    struct collector *collector = &map->collector;
    struct map_feeder *feeder = &map->feeder;
    notice_hang_up(map);
    take_accepted(map);
    int64_t wake = map->is_detached ? NEVER : collector_advance(collector);
    notice_hang_up(map);
    consider_stopping(map);
    if (!map->stop) {
        map_feeder_advance(feeder,
                           map->is_detached || (collector_unfinished(collector) < UNFINISHED_MAX &&
                                                json_object_size(collector->held) < HELD_MAX));
        consider_stopping(map);
    }
    collector->progress.may_grow = !map->stop && !feeder->items.at_end;
    collector->progress.unsubmitted =
        map->stop ? 0 : (int64_t)json_array_size(feeder->ready) + feeder->items.remaining;
    /* A call made on the way may have brought the answers that the sleep would wait for. */
    if ((feeder->submit && tpool_future_done(feeder->submit)) ||
        (!map->is_detached && collector->take && tpool_future_done(collector->take)))
        return 0;
    if (map->has_cancelled && feeder->submit && clock_steady() < map->cancelled_at + SUBMIT_GRACE)
        wake = MIN(wake, map->cancelled_at + SUBMIT_GRACE);
    return MIN(wake, map->deadline);
}

static void tidy_up(struct map *map, bool forgets)
{
    if (map->own_pool)
        tidy(session_start("pool.shutdown", json_pack("{ss}", "name", map->own_pool)));
    if (forgets && !map->is_detached && !sink_error() && map->collector.order.count) {
        json_t *params = ids_to_params(&map->collector.order);
        tpool_set_text(params, "state", "succeeded");
        tidy(session_start("job.clean", params));
    }
}

static void report_fault(const struct map *map)
{
    const struct map_feeder *feeder = &map->feeder;
    const char *cause =
        feeder->refusal.code ? feeder->refusal.message : feeder->items.failure.message;
    if (!map->collector.progress.total)
        die("%s", cause);
    die("%s; jobs were made of the items up to number %" PRId64, cause,
        map->collector.progress.total);
}

static int conclude(struct map *map)
{
    struct collector *collector = &map->collector;
    if (map->stop == STOP_INTERRUPTED) {
        note("interrupted; the unfinished jobs are cancelled");
        die_of_signal(SIGINT);
    }
    if (map->is_detached && !map->options->detach)
        die_of_signal(SIGHUP);
    report_flush();
    if (map->stop == STOP_WON)
        return 0;
    if (map->stop == STOP_DEADLINE)
        note("the deadline of %s has passed; the unfinished jobs are cancelled",
             duration_format(map->options->deadline).text);
    if (collector->progress.failed)
        collector_summarize(collector);
    if (map->feeder.refusal.code || map->feeder.items.failure.kind)
        report_fault(map);
    if (!map_feeder_is_complete(&map->feeder))
        note("no jobs were made of the items after number %" PRId64, collector->progress.total);
    if (collector->any && !collector->progress.total && !map->stop)
        die("--any needs at least one item");
    if (map->stop == STOP_FAILED)
        return job_exit_code(json_array_get(collector->failures, 0));
    if (collector->first_failure)
        return job_exit_code(collector->first_failure);
    return map_feeder_is_complete(&map->feeder) ? 0 : EXIT_NO_RESULT;
}

static int run(struct invocation *call)
{
    const struct map_options *options = call->options;
    check_options(call);
    struct map map = {
        .options = options,
        .collector = {.as_completed = options->as_completed,
                      .any = options->any,
                      .quiet = options->quiet,
                      .json = call->format.json,
                      .is_urgent = options->any || options->fail_fast},
        .deadline = options->deadline ? clock_steady() + options->deadline : NEVER,
        .is_detached = options->detach,
    };
    prepare(&map, call);
    for (int64_t wake; wake = step(&map), !is_over(&map);)
        if (session_sleep(map.feeder.is_starved && !map.stop ? STDIN_FILENO : -1, wake))
            map_items_read(&map.feeder.items);
    sink_flush();
    tidy_up(&map, call->spec.forget && !GIVEN(&call->spec, SPEC_FORGET));
    int code = conclude(&map);
    collector_free(&map.collector);
    map_feeder_free(&map.feeder);
    free(map.own_pool);
    return code;
}

const struct verb verb_map = {
    .name = "map",
    .operands = "[--] CMD [ARG...]",
    .max_operands = ANY_NUMBER,
    .summary = "Run a command for each line of stdin",
    .details =
        "Prints each job's output whole, in input order. In an argument {} is the item, {.}\n"
        "the item without its extension, {/} its last part, {//} its folder, {/.} its last\n"
        "part without the extension and {#} its number. With none of them the item is\n"
        "appended. With -c the item is \"$1\".\n\n"
        "Ctrl-C cancels the unfinished jobs. If the terminal is lost they go on.",
    .traits = TAKES_COMMAND | TAKES_JOB_SPEC | TAKES_JSON,
    .options = &table,
    .run = run,
};
