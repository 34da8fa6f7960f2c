#include "bytes_json.h"
#include "clock.h"
#include "job.h"
#include "output.h"
#include "report.h"
#include "sink.h"
#include "submission.h"
#include "tpool_limits.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

/* After Ctrl-C, how long a submit that may be waiting for room still gets to be answered. */
#define SUBMIT_GRACE SECOND

struct run_options {
    uint64_t given;
    bool interactive;
};

static const struct field rows[] = {
    {FIELD(run_options, interactive, FIELD_BOOL), "pass stdin on to the job", .short_flag = 'i'},
};
static const struct field_table table = FIELD_TABLE(run_options, rows);

struct input {
    int64_t id, offset;
    bool is_open;
    struct tpool_future *write;
};

static void send_input(struct input *input)
{
    static char piece[LIMIT_INPUT_PIECE_BYTES];
    ssize_t count = read(STDIN_FILENO, piece, sizeof piece);
    if (count < 0 && (errno == EINTR || errno == EAGAIN))
        return;
    if (count < 0) {
        /* Input that ends early must not pass for the whole of it. */
        const char *cause = strerror(errno);
        json_decref(session_finish(tpool_cancel(session(), input->id)));
        die("cannot read stdin: %s", cause);
    }
    input->write = session_start("job.input",
                                 json_pack("{sIsIsosb}", "id", (json_int_t)input->id, "offset",
                                           (json_int_t)input->offset, "data",
                                           bytes_to_json(piece, (size_t)count), "end", count == 0));
    input->offset += count;
    input->is_open = count > 0;
}

static void finish_input(struct input *input)
{
    if (!input->write || !tpool_future_done(input->write))
        return;
    json_auto_t *result = session_finish(input->write);
    input->write = NULL;
    input->is_open = input->is_open && !get_flag(result, "closed");
}

static json_t *submit(struct invocation *call)
{
    struct tpool_future *future = submission_start(call);
    while (!tpool_future_done(future) && !session_interrupted())
        session_sleep(-1, NEVER);
    if (!tpool_future_wait(future, (double)SUBMIT_GRACE / SECOND))
        die_of_signal(SIGINT);
    return session_finish(future);
}

/* Output goes on after Ctrl-C, for the job may have last words. */
static void attend(struct output_reader *reader, struct input *input)
{
    struct tpool_future *piece = NULL, *cancel = NULL;
    while (!reader->done && !sink_error()) {
        if (!cancel && session_interrupted())
            cancel = tpool_cancel(session(), reader->id);
        if (!piece)
            piece = output_request(reader);
        finish_input(input);
        bool reads = input->is_open && !input->write && !cancel;
        if (session_sleep(reads ? STDIN_FILENO : -1, tpool_future_done(piece) ? 0 : NEVER))
            send_input(input);
        if (tpool_future_done(piece)) {
            output_deliver(reader, piece);
            piece = NULL;
        }
    }
    if (!cancel && !reader->done)
        cancel = tpool_cancel(session(), reader->id);
    if (cancel)
        json_decref(session_finish(cancel));
    tpool_future_free(piece);
    tpool_future_free(input->write);
}

static int run(struct invocation *call)
{
    const struct run_options *options = call->options;
    if (options->interactive && (call->spec.retries || job_spec_is_periodic(&call->spec)))
        die("-i cannot give its input to a job that runs more than once; use --stdin FILE");
    if (options->interactive) {
        call->spec.interactive = true;
        GIVE(&call->spec, SPEC_INTERACTIVE);
    }
    /* The daemon would drop the output before it is read, so the job is cleaned from here. */
    bool forgets = call->spec.forget;
    UNGIVE(&call->spec, SPEC_FORGET);
    session_catch(SIGINT);
    signal(SIGPIPE, SIG_IGN);

    json_auto_t *answer = submit(call);
    json_int_t id = get_integer(answer, "id");
    bool is_new = !get_flag(answer, "existing");
    int64_t start = call->format.json ? STREAM_UNWANTED : 0;
    struct output_reader reader = {
        id, is_new, {start, start}, .follows = true, .spans_attempts = true};
    attend(&reader, &(struct input){id, .is_open = options->interactive && is_new});
    json_auto_t *job = reader.job;
    if (job && call->format.json) {
        json_auto_t *whole = session_finish(tpool_await(session(), id));
        report_json(whole);
    }
    if (session_interrupted()) {
        note("interrupted; job %lld %s", id, job ? get_word(job, "state") : "cancelled");
        die_of_signal(SIGINT);
    }
    report_flush();
    if (forgets && job_state(job) == JOB_SUCCEEDED)
        json_decref(session_call("job.clean", json_pack("{s[[II]]}", "ids", id, id)));
    return job_conclude(job);
}

const struct verb verb_run = {
    .name = "run",
    .operands = "[--] CMD [ARG...]",
    .max_operands = ANY_NUMBER,
    .summary = "Run a command in a pool, as if it ran here",
    .details = "Its stdout and stderr are passed on as they come, and tpctl exits as it did.\n"
               "Ctrl-C cancels the job, and so does a reader that closes the output. If the\n"
               "terminal is lost the job goes on.",
    .traits = TAKES_COMMAND | TAKES_JOB_SPEC | TAKES_JSON,
    .options = &table,
    .run = run,
};
