#include "report.h"
#include "selection.h"
#include "session.h"

struct retry_options {
    uint64_t given;
    char *to;
};

static const struct field rows[] = {
    {FIELD(retry_options, to, FIELD_NAME), "run them in this pool", "POOL"},
};
static const struct field_table table = FIELD_TABLE(retry_options, rows);

static int run(struct invocation *call)
{
    const struct retry_options *options = call->options;
    json_t *params = selection_params(call);
    if (options->to)
        tpool_set_text(params, "to", options->to);
    json_auto_t *result = session_call("job.retry", params);
    const json_t *ids = json_object_get(result, "ids");
    ids_print(ids, call->format.json);
    if (json_array_size(ids) == 0)
        note("nothing to retry: no job matches that has ended and is not yet retried");
    return 0;
}

const struct verb verb_retry = {
    .name = "retry",
    .operands = "JOBS",
    .max_operands = ANY_NUMBER,
    .summary = "Run finished jobs again, and print the new ids",
    .details = "The new jobs have the same command, directory, environment and options. Jobs that\n"
               "were skipped because of them are run again too, in the right order.",
    .traits = TAKES_JOBS | TAKES_JSON,
    .options = &table,
    .run = run,
};
