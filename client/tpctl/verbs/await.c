#include "clock.h"
#include "collector.h"
#include "id_bits.h"
#include "job.h"
#include "report.h"
#include "selection.h"
#include "sink.h"
#include "text.h"

#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

struct await_options {
    uint64_t given;
    int64_t timeout;
    bool quiet, as_completed, any;
};

enum {
    OPTION_TIMEOUT,
};

static const struct field rows[] = {
    [OPTION_TIMEOUT] = {FIELD(await_options, timeout, FIELD_DURATION),
                        "give up waiting after this long; the jobs go on", "D"},
    {FIELD(await_options, quiet, FIELD_BOOL), "print no output", .short_flag = 'q'},
    {FIELD(await_options, as_completed, FIELD_BOOL), "print in order of finishing"},
    {FIELD(await_options, any, FIELD_BOOL), "wait only for the first success, and print it"},
};
static const struct field_table table = FIELD_TABLE(await_options, rows);

/* Each job once, where it is first named. */
static void expect_in_order(struct collector *collector, const struct id_set *watched,
                            const struct id_set *named)
{
    CLEANUP(id_bits_free) struct id_bits left = {0};
    for (size_t i = 0; i < watched->count; i++)
        for (int64_t id = watched->ranges[i].first; id <= watched->ranges[i].last; id++)
            if (!id_bits_add(&left, id))
                out_of_memory();
    const struct id_set *order = named->count ? named : watched;
    for (size_t i = 0; i < order->count; i++) {
        int64_t id = order->ranges[i].first;
        while ((id = id_bits_next(&left, id)) && id <= order->ranges[i].last) {
            id_bits_remove(&left, id);
            collector_expect(collector, id);
        }
    }
}

static void watch(struct invocation *call, struct collector *collector)
{
    json_auto_t *result = session_call("job.watch", selection_params(call));
    CLEANUP(id_set_free) struct id_set watched = {0};
    ids_from_json(json_object_get(result, "ids"), &watched);
    expect_in_order(collector, &watched, &call->selector.ids);
    int64_t periodic = get_integer(result, "periodic");
    if (periodic)
        note("not waiting for %" PRId64 " periodic job%s; name one by its id to wait for it",
             periodic, text_plural(periodic));
    if (!watched.count && collector->any)
        die("--any needs at least one job, and none matches");
    if (!watched.count && !periodic && !call->selector.all && !call->selector.states)
        note("no job matches");
}

static bool is_over(const struct collector *collector)
{
    return collector_unfinished(collector) == 0 || (collector->any && collector->winner) ||
           collector->has_given_up || sink_error() || session_interrupted();
}

static int conclude(struct collector *collector, const struct await_options *options)
{
    int64_t left = collector_unfinished(collector);
    if (session_interrupted())
        die_of_signal(SIGINT);
    report_flush();
    if (collector->any && collector->winner)
        return 0;
    if (left)
        die_with(EXIT_NOT_NOW, "gave up after %s; %" PRId64 " job%s still going on",
                 duration_format(options->timeout).text, left, left == 1 ? " is" : "s are");
    if (!collector->first_failure)
        return 0;
    if (collector->progress.total == 1 || !isatty(STDERR_FILENO))
        return job_conclude(collector->first_failure);
    collector_summarize(collector);
    return job_exit_code(collector->first_failure);
}

static int run(struct invocation *call)
{
    const struct await_options *options = call->options;
    CLEANUP(collector_free)
    struct collector collector = {
        .as_completed = options->as_completed,
        .any = options->any,
        .quiet = options->quiet,
        .json = call->format.json,
        .is_urgent = options->any,
        .give_up = GIVEN(options, OPTION_TIMEOUT) ? clock_steady() + options->timeout : 0,
    };
    watch(call, &collector);
    progress_start();
    /* Only to clear the bar. */
    if (progress_is_active())
        session_catch(SIGINT);
    for (int64_t wake; wake = collector_advance(&collector), !is_over(&collector);)
        session_sleep(-1, wake);
    return conclude(&collector, options);
}

const struct verb verb_await = {
    .name = "await",
    .alias = "wait",
    .operands = "JOBS",
    .max_operands = ANY_NUMBER,
    .summary = "Wait for jobs, print their output and exit as they did",
    .details = "Each job's stdout and stderr are printed whole, in the order named. The exit code\n"
               "is that of the first in that order that did not succeed. A filter covers the jobs\n"
               "that match now, periodic ones apart. Ctrl-C leaves the jobs alone.",
    .traits = TAKES_JOBS | TAKES_JSON,
    .options = &table,
    .run = run,
};
