/* The verbs that change a selection of jobs. Their own flags are parameters of their method. */
#include "field_json.h"
#include "quantity.h"
#include "report.h"
#include "selection.h"
#include "session.h"
#include "text.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

struct change {
    const char *method, *done;
    bool is_idempotent; /* nothing to do is no failure */
};

struct change_options {
    uint64_t given;
    char *to;
    int64_t grace, priority;
    bool if_queued;
};

/* Says which jobs were left alone, of those that the user must have meant. Returns how many. */
static int64_t note_left_alone(const struct invocation *call, const json_t *result)
{
    static const char *const groups[][2] = {
        {"running", "running"}, {"pending", "waiting or queued"}, {"finished", "already finished"}};
    const struct change *change = call->verb->data;
    int64_t total = 0;
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        CLEANUP(id_set_free) struct id_set ids = {0};
        ids_from_json(json_object_get(result, groups[i][0]), &ids);
        int64_t count = id_set_size(&ids);
        if (!count || !(call->operand_count || (change->is_idempotent && i == 0)))
            continue;
        AUTO_FREE char *text = ids_to_text(&ids, 10);
        note("job%s %s not %s: %s %s", text_plural(count), text, change->done,
             count == 1 ? "it is" : "they are", groups[i][1]);
        total += count;
    }
    return total;
}

static int apply(struct invocation *call, json_t *params)
{
    const struct change *change = call->verb->data;
    if (call->verb->options)
        fields_to_json(call->verb->options, call->options, 0, params);
    json_auto_t *result = session_call(change->method, params);
    CLEANUP(id_set_free) struct id_set changed = {0};
    ids_from_json(json_object_get(result, "changed"), &changed);
    int64_t count = id_set_size(&changed), left_alone = note_left_alone(call, result);
    if (call->format.json)
        report_json(result);
    else if (isatty(STDERR_FILENO) && count != 1 && (count || !left_alone))
        note("%s %" PRId64 " jobs", change->done, count);
    return count || !left_alone || change->is_idempotent ? 0 : EXIT_OWN_FAILURE;
}

static int run(struct invocation *call)
{
    return apply(call, selection_params(call));
}

static int run_set(struct invocation *call)
{
    if (!((const struct change_options *)call->options)->given)
        die("set needs --priority N or --to POOL");
    return run(call);
}

static int signal_number(const char *text)
{
    struct failure failure;
    int64_t number;
    if (integer_parse(text, &number, &failure) && number > 0 && number < NSIG)
        return (int)number;
    const char *name = strncasecmp(text, "SIG", 3) == 0 ? text + 3 : text;
    for (int known = 1; known < NSIG; known++)
        if (sigabbrev_np(known) && strcasecmp(sigabbrev_np(known), name) == 0)
            return known;
    die("'%s' is not a signal such as TERM, USR1 or 15", text);
}

static int run_signal(struct invocation *call)
{
    int number = signal_number(*call->operands++);
    call->operand_count--;
    json_t *params = selection_params(call);
    json_object_set_new(params, "signal", json_integer(number));
    return apply(call, params);
}

#define ROW(member, type) FIELD(change_options, member, type)
static const struct field cancel_rows[] = {
    {ROW(if_queued, FIELD_BOOL), "leave running jobs alone"},
    {ROW(grace, FIELD_DURATION), "time between TERM and KILL (5s)", "D"},
};
static const struct field set_rows[] = {
    {ROW(priority, FIELD_INT), "higher runs first", "N", .min = INT32_MIN, .max = INT32_MAX},
    {ROW(to, FIELD_NAME), "move them to this pool", "POOL"},
};
static const struct field_table cancel_table = FIELD_TABLE(change_options, cancel_rows);
static const struct field_table set_table = FIELD_TABLE(change_options, set_rows);

#define CHANGE(verb_name, ...)                                                                     \
    .name = #verb_name, .max_operands = ANY_NUMBER, .traits = TAKES_JOBS | TAKES_JSON,             \
    .data = &(const struct change)                                                                 \
    {                                                                                              \
        "job." #verb_name, __VA_ARGS__                                                             \
    }

const struct verb verb_cancel = {
    CHANGE(cancel, "cancelled", .is_idempotent = true),
    .alias = "kill",
    .operands = "JOBS",
    .summary = "End jobs, and all their processes",
    .details = "A running job gets TERM, then KILL after the grace. Returns when they are gone.",
    .options = &cancel_table,
    .run = run,
};

const struct verb verb_hold = {
    CHANGE(hold, "held"),
    .operands = "JOBS",
    .summary = "Keep jobs from starting",
    .run = run,
};

const struct verb verb_release = {
    CHANGE(release, "released"),
    .operands = "JOBS",
    .summary = "Let held jobs start",
    .run = run,
};

const struct verb verb_suspend = {
    CHANGE(suspend, "suspended"),
    .operands = "JOBS",
    .summary = "Stop running jobs where they are",
    .run = run,
};

const struct verb verb_resume = {
    CHANGE(resume, "resumed"),
    .operands = "JOBS",
    .summary = "Continue suspended jobs",
    .run = run,
};

const struct verb verb_signal = {
    CHANGE(signal, "signalled"),
    .operands = "SIGNAL JOBS",
    .min_operands = 1,
    .summary = "Send a signal to running jobs",
    .details = "SIGNAL is a name such as USR1 or SIGHUP, or a number.",
    .run = run_signal,
};

const struct verb verb_set = {
    CHANGE(set, "changed"),
    .operands = "JOBS",
    .summary = "Change the priority or pool of jobs that are not running",
    .options = &set_table,
    .run = run_set,
};

const struct verb verb_clean = {
    CHANGE(clean, "cleaned"),
    .operands = "JOBS",
    .summary = "Delete finished jobs and their output",
    .run = run,
};
