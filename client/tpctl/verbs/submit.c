#include "job.h"
#include "report.h"
#include "session.h"
#include "submission.h"

#include <inttypes.h>
#include <stdio.h>

static json_t *call_on(const char *method, int64_t id)
{
    return session_call(method, json_pack("{sI}", "id", (json_int_t)id));
}

static int run(struct invocation *call)
{
    json_auto_t *answer = session_finish(submission_start(call));
    int64_t id = get_integer(answer, "id");
    if (call->format.json) {
        json_auto_t *job = call_on("job.get", id);
        json_object_update_missing(job, answer);
        report_json(job);
    } else {
        printf("%" PRId64 "\n", id);
    }
    if (get_flag(answer, "caller_runs")) {
        note("the pool is full, so by caller-runs this waits until job %" PRId64 " has run", id);
        json_decref(call_on("job.await", id));
    } else if (job_state(answer) == JOB_DISCARDED || job_state(answer) == JOB_SKIPPED) {
        job_note(answer, false);
    }
    return 0;
}

const struct verb verb_submit = {
    .name = "submit",
    .operands = "[--] CMD [ARG...]",
    .max_operands = ANY_NUMBER,
    .summary = "Queue a command and print its id",
    .details = "The job runs in this directory, with this environment and umask. No shell reads\n"
               "the command unless you give -c. The id is printed once the job is on disk.",
    .traits = TAKES_COMMAND | TAKES_JOB_SPEC | TAKES_JSON,
    .run = run,
};
