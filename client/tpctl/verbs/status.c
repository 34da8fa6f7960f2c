#include "clock.h"
#include "job.h"
#include "report.h"
#include "selection.h"
#include "session.h"
#include "text.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    ASKED_AHEAD = 32,
};

struct status_options {
    uint64_t given;
    int64_t attempt;
    bool env;
};

static const struct field rows[] = {
    {FIELD(status_options, attempt, FIELD_INT), "an earlier attempt, from 1", "N", .min = 1},
    {FIELD(status_options, env, FIELD_BOOL), "show its environment too"},
};
static const struct field_table table = FIELD_TABLE(status_options, rows);

static void print_time(const json_t *job, const char *key)
{
    int64_t when = get_time(job, key), ago = clock_wall() - when;
    if (!when)
        return;
    AUTO_FREE char *text = text_time((double)when / SECOND);
    if (ago < 0)
        report_fact(key, "%s (in %s)", text, duration_format(-ago).text);
    else
        report_fact(key, "%s (%s ago)", text, duration_format(ago - ago % SECOND).text);
}

static void print_options(const json_t *job)
{
    for (size_t row = 0; row < job_spec_table.count; row++) {
        const struct field *field = &job_spec_table.fields[row];
        bool is_usual = row == SPEC_PRIORITY && !get_integer(job, field->name);
        if (field->help && !is_usual && row != SPEC_AT && row != SPEC_HOLD && row != SPEC_SET_ENV)
            report_field(field, job);
    }
}

static void print_usage(const json_t *job)
{
    if (job_run_time(job) >= 0)
        report_fact("run time", "%s", duration_format(job_run_time(job)).text);
    if (!json_is_number(json_object_get(job, "cpu_time")))
        return;
    report_fact("cpu time", "%s", duration_format(get_time(job, "cpu_time")).text);
    report_fact("peak memory", "%s", size_format(get_integer(job, "peak_memory")).text);
    report_fact("output", "%s stdout, %s stderr", size_format(get_integer(job, "stdout_size")).text,
                size_format(get_integer(job, "stderr_size")).text);
}

static void print_start(const json_t *job)
{
    const json_t *warm = json_object_get(job, "warm");
    if (warm)
        report_fact("ran", "%s", json_is_true(warm) ? "warm" : "cold");
    report_value("why cold", json_object_get(job, "cold_reason"));
}

static void print_variables(const json_t *variables)
{
    for (size_t i = 0; i < json_array_size(variables); i++)
        report_value(i ? "" : "env", json_array_get(variables, i));
}

static void print_job(const json_t *job)
{
    AUTO_FREE char *label = job_label(job);
    AUTO_FREE char *reason = job_reason(job);
    AUTO_FREE char *command = text_command(json_object_get(job, "argv"));
    printf("job %" PRId64 ": %s%s%s\n", get_integer(job, "id"), label, *reason ? ": " : "", reason);
    if (*command)
        report_fact("command", "%s", command);
    AUTO_FREE char *user = job_user(job);
    if (*user)
        report_fact("user", "%s", user);
    print_options(job);
    report_value("worker", json_object_get(job, "worker"));
    print_start(job);
    report_value("node", json_object_get(job, "node"));
    report_value("Slurm job", json_object_get(job, "allocation"));
    report_value("units", json_object_get(job, "units"));
    if (get_integer(job, "attempts") > 1)
        report_value("attempts", json_object_get(job, "attempts"));
    report_value("retry of", json_object_get(job, "retry_of"));
    report_value("retried by", json_object_get(job, "retried_by"));
    static const char *const times[] = {"submitted", "due", "started", "ended"};
    for (size_t i = 0; i < COUNT_OF(times); i++)
        print_time(job, times[i]);
    print_usage(job);
    print_variables(json_object_get(job, "env"));
    print_variables(json_object_get(job, "set_env"));
}

static struct tpool_future *ask(const struct status_options *options, int64_t id)
{
    json_t *params = json_pack("{sIsb}", "id", (json_int_t)id, "env", options->env);
    if (options->attempt)
        json_object_set_new(params, "attempt", json_integer(options->attempt));
    return session_start("job.get", params);
}

static void show(const struct invocation *call, struct tpool_future *future, bool is_first)
{
    json_auto_t *job = session_finish(future);
    if (call->format.json) {
        report_json(job);
        return;
    }
    if (!is_first)
        putchar('\n');
    print_job(job);
}

static void show_all(const struct invocation *call, const struct id_set *ids)
{
    struct tpool_future *window[ASKED_AHEAD];
    size_t asked = 0, shown = 0;
    for (size_t i = 0; i < ids->count; i++) {
        for (int64_t id = ids->ranges[i].first; id <= ids->ranges[i].last; id++) {
            if (asked - shown == ASKED_AHEAD) {
                show(call, window[shown % ASKED_AHEAD], shown == 0);
                shown++;
            }
            window[asked++ % ASKED_AHEAD] = ask(call->options, id);
        }
    }
    for (; shown < asked; shown++)
        show(call, window[shown % ASKED_AHEAD], shown == 0);
}

static int run(struct invocation *call)
{
    CLEANUP(id_set_free) struct id_set ids = {0};
    json_auto_t *params = selection_params(call);
    const json_t *named = json_object_get(params, "ids");
    /* One id needs no search. */
    if (json_object_size(params) == 1 && json_array_size(named) == 1 &&
        json_is_integer(json_array_get(named, 0)))
        ids_from_json(named, &ids);
    else
        selection_resolve(&call->selector, &ids);
    show_all(call, &ids);
    return 0;
}

const struct verb verb_status = {
    .name = "status",
    .operands = "JOBS",
    .max_operands = ANY_NUMBER,
    .summary = "Show a job: why it waits or how it ended, and what it used",
    .traits = TAKES_JOBS | TAKES_JSON,
    .options = &table,
    .run = run,
};
