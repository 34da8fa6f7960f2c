#include "clock.h"
#include "job.h"
#include "report.h"
#include "selection.h"
#include "session.h"
#include "text.h"
#include "timeline_svg.h"
#include "tpool_limits.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    LABEL_BYTES = 160,
};

struct timeline_options {
    uint64_t given;
    int64_t since;
};

static const struct field rows[] = {
    {FIELD(timeline_options, since, FIELD_DURATION), "only the last D, such as 2h", "D", .min = 1},
};
static const struct field_table table = FIELD_TABLE(timeline_options, rows);

struct gathered {
    int64_t earliest;
    struct buffer runs; /* of struct timeline_run */
};

static char *label_of(const json_t *job)
{
    const json_t *name = json_object_get(job, "name");
    AUTO_FREE char *what = name ? text_of(name) : text_command(json_object_get(job, "argv"));
    size_t length = strnlen(what, LABEL_BYTES);
    while (length && (what[length] & 0xc0) == 0x80)
        length--;
    return xasprintf("%" PRId64 " %.*s", get_integer(job, "id"), (int)length, what);
}

static void add_run(struct gathered *gathered, const json_t *job)
{
    struct timeline_run run = {get_time(job, "started"), get_time(job, "ended"), job_state(job)};
    run.end = MAX(run.state == JOB_RUNNING ? clock_wall() : run.end, run.start);
    if (!run.start || run.end < gathered->earliest)
        return;
    run.start = MAX(run.start, gathered->earliest);
    run.worker = text_of(json_object_get(job, "worker"));
    run.label = label_of(job);
    buffer_append(&gathered->runs, &run, sizeof run);
}

static void add_job(json_t *job, void *context)
{
    struct gathered *gathered = context;
    int64_t attempts = get_integer(job, "attempts");
    enum job_state state = job_state(job);
    if (job_state_is_final(state) && get_time(job, "ended") < gathered->earliest)
        return;
    /* Any other state may have come after the last attempt, and says nothing of how that ended. */
    bool tells_last = state >= JOB_RUNNING && state <= JOB_TIMED_OUT;
    if (tells_last)
        add_run(gathered, job);
    for (int64_t attempt = MAX(attempts - LIMIT_KEPT_ATTEMPTS, 0) + 1;
         attempt <= attempts - tells_last; attempt++) {
        struct tpool_future *future = session_start(
            "job.get", json_pack("{sOsI}", "id", json_object_get(job, "id"), "attempt", attempt));
        const struct tpool_error *error = tpool_future_error(future);
        /* Other errors mean that it has been deleted since the listing. */
        if (error && error->code == TPOOL_ERROR_NO_DAEMON)
            session_die(error);
        if (!error)
            add_run(gathered, tpool_future_result(future));
        tpool_future_free(future);
    }
}

static int run(struct invocation *call)
{
    const struct timeline_options *options = call->options;
    if (isatty(STDOUT_FILENO))
        die("this prints a picture; keep it in a file: tpctl timeline > jobs.svg");
    struct gathered gathered = {options->since ? clock_wall() - options->since : 0};
    selection_each(selection_params(call), add_job, &gathered);
    struct timeline_run *runs = (struct timeline_run *)gathered.runs.data;
    size_t count = gathered.runs.size / sizeof *runs;
    if (!count)
        die("nothing to draw: no job that matches has run");
    timeline_svg_print(runs, count);
    for (size_t i = 0; i < count; i++) {
        free(runs[i].worker);
        free(runs[i].label);
    }
    buffer_free(&gathered.runs);
    return 0;
}

const struct verb verb_timeline = {
    .name = "timeline",
    .operands = "[JOBS]",
    .max_operands = ANY_NUMBER,
    .summary = "Draw which worker ran what and when, as an SVG on stdout",
    .details = "Each attempt is a bar, coloured by how it ended; a browser tells more when you\n"
               "point at one. Without JOBS it draws every job.",
    .traits = TAKES_JOBS,
    .options = &table,
    .run = run,
};
