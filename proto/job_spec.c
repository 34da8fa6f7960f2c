#include "job_spec.h"

#include "job_limits.h"

#define ROW(member, type) FIELD(job_spec, member, type)

static const struct field rows[] = {
    [SPEC_ARGV] = {ROW(argv, FIELD_LIST)},
    [SPEC_ENV] = {ROW(env, FIELD_ENV)},
    [SPEC_CWD] = {ROW(cwd, FIELD_PATH), "run in this directory", "DIR"},
    [SPEC_UMASK] = {ROW(umask, FIELD_INT), .max = 0777},
    [SPEC_SET_ENV] = {ROW(set_env, FIELD_ENV), "set a variable", "K=V", .flag = "env"},
    [SPEC_POOL] = {ROW(pool, FIELD_NAME), "run in this pool", "POOL", .short_flag = 'p'},
    [SPEC_NAME] = {ROW(name, FIELD_TEXT), "a label to show and to select by", "TEXT", .min = 1,
                   .max = 1024},
    [SPEC_PRIORITY] = {ROW(priority, FIELD_INT), "higher runs first (0)", "N", .min = INT32_MIN,
                       .max = INT32_MAX},
    [SPEC_TIMEOUT] = {ROW(timeout, FIELD_DURATION), "stop an attempt after this long (0: never)",
                      "D"},
    [SPEC_RETRIES] = {ROW(retries, FIELD_INT), "run again after a failure, up to N times", "N",
                      .max = 999},
    [SPEC_BACKOFF] = {ROW(backoff, FIELD_DURATION),
                      "wait before the first retry; doubles each time (1s)", "D"},
    [SPEC_AFTER] = {ROW(after, FIELD_JOBS), "start once these jobs have succeeded", "JOBS"},
    [SPEC_AFTER_ANY] = {ROW(after_any, FIELD_JOBS), "start once these jobs have ended, in any way",
                        "JOBS"},
    [SPEC_DELAY] = {ROW(delay, FIELD_DURATION), "start after this long", "D"},
    [SPEC_AT] = {ROW(at, FIELD_TIME), "start at HH:MM or an ISO 8601 time", "TIME"},
    [SPEC_EVERY] = {ROW(every, FIELD_DURATION), "repeat at a fixed rate", "D", .min = 1},
    [SPEC_REPEAT_AFTER] = {ROW(repeat_after, FIELD_DURATION),
                           "repeat this long after each run ends", "D", .min = 1},
    [SPEC_KEEP_GOING] = {ROW(keep_going, FIELD_BOOL), "go on repeating after a failed run"},
    [SPEC_NEED] = {ROW(need, FIELD_NEEDS), "hold units of a resource while running", "NAME[=N]"},
    [SPEC_HOLD] = {ROW(hold, FIELD_BOOL), "wait for 'tpctl release'"},
    [SPEC_KEY] = {ROW(key, FIELD_TEXT), "a second submit with this key gives the first one's id",
                  "TEXT", .min = 1, .max = 1024},
    [SPEC_DATA] = {ROW(data, FIELD_JSON), "hand this back with the result", "JSON"},
    [SPEC_FORGET] = {ROW(forget, FIELD_BOOL), "keep no record or output after success"},
    [SPEC_STDIN] = {"stdin", FIELD_PATH, offsetof(struct job_spec, stdin_path),
                    "read stdin from this file", "FILE"},
    [SPEC_INTERACTIVE] = {ROW(interactive, FIELD_BOOL)},
    [SPEC_TTY] = {ROW(tty, FIELD_BOOL), "run on a terminal, with stderr merged into stdout"},
    [SPEC_MAX_OUTPUT] = {ROW(max_output, FIELD_SIZE), "fail the job if it prints more than this",
                         "SIZE", .min = 1},
    [SPEC_KILL_LEFTOVERS] = {ROW(kill_leftovers, FIELD_BOOL),
                             "end what the command leaves running"},
    [SPEC_MEMORY] = {ROW(memory, FIELD_SIZE),
                     "kill the job if it needs more than this (0: no limit)", "SIZE"},
    [SPEC_CPUS] = {ROW(cpus, FIELD_DECIMAL),
                   "slow the job down to N CPUs, as 2 or 0.5 (0: no limit)", "N"},
};

const struct field_table job_spec_table = FIELD_TABLE(job_spec, rows);

static const enum job_spec_row exclusive[][2] = {
    {SPEC_DELAY, SPEC_AT},          {SPEC_EVERY, SPEC_REPEAT_AFTER},
    {SPEC_RETRIES, SPEC_EVERY},     {SPEC_RETRIES, SPEC_REPEAT_AFTER},
    {SPEC_STDIN, SPEC_INTERACTIVE}, {SPEC_KEY, SPEC_FORGET},
};

bool job_spec_check(const struct job_spec *spec, struct failure *failure)
{
    if (spec->argv.size == 0)
        return fail(failure, FAILURE_INVALID, "argv: a job needs a command");
    for (size_t i = 0; i < COUNT_OF(exclusive); i++)
        if (GIVEN(spec, exclusive[i][0]) && GIVEN(spec, exclusive[i][1]))
            return fail(failure, FAILURE_INVALID, "'%s' and '%s' cannot be used together",
                        rows[exclusive[i][0]].name, rows[exclusive[i][1]].name);
    if (spec->keep_going && !job_spec_is_periodic(spec))
        return fail(failure, FAILURE_INVALID,
                    "'keep_going' is for jobs with 'every' or 'repeat_after'");
    return job_limits_check((struct job_limits){spec->memory, spec->cpus}, failure);
}

void job_spec_free(struct job_spec *spec)
{
    fields_free(&job_spec_table, spec);
}
