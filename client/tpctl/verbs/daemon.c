/* The verbs that are about the daemon itself. */
#include "instance.h"
#include "report.h"
#include "session.h"
#include "verb.h"

#include <unistd.h>

enum {
    QUIET_SECONDS = 1,
};

struct shutdown_options {
    uint64_t given;
    bool now;
};

static const struct field rows[] = {
    {FIELD(shutdown_options, now, FIELD_BOOL), "cancel every unfinished job first"},
};
static const struct field_table table = FIELD_TABLE(shutdown_options, rows);

static bool instance_was_used(void)
{
    char folder[PATH_MAX];
    struct failure failure;
    if (!instance_directory(folder, &failure))
        return false;
    AUTO_FREE char *lock = xasprintf("%s/" INSTANCE_LOCK, folder);
    return access(lock, F_OK) == 0;
}

/* Starts a daemon only where one has work to do: after a crash, or to cancel stored jobs. */
static int run_shutdown(struct invocation *call)
{
    const struct shutdown_options *options = call->options;
    bool must_be_done = options->now && instance_was_used();
    session_open(must_be_done ? 0 : TPOOL_RESTART_ONLY);
    struct tpool_future *future =
        session_start("daemon.shutdown", json_pack("{sb}", "now", options->now));
    bool is_absent = tpool_future_done(future) && tpool_future_error(future) &&
                     tpool_future_error(future)->code == TPOOL_ERROR_NO_DAEMON;
    if (is_absent && !must_be_done) {
        note("no daemon is running");
        tpool_future_free(future);
    } else {
        if (!options->now && isatty(STDERR_FILENO) && !tpool_future_wait(future, QUIET_SECONDS))
            note("waiting for the jobs that can run; 'tpctl shutdown --now' cancels them");
        json_decref(session_finish(future));
    }
    return 0;
}

static int run_reload(struct invocation *call)
{
    json_auto_t *result = session_call("daemon.reload", json_object());
    if (call->format.json)
        report_json(result);
    else if (json_is_null(json_object_get(result, "config")))
        note("there is no config file");
    return 0;
}

const struct verb verb_shutdown = {
    .name = "shutdown",
    .summary = "Finish what can run now, then end the daemon",
    .details = "New jobs are refused meanwhile. Waiting, periodic and paused work is kept for the\n"
               "next start, and no pool changes state. Returns when the daemon has left.",
    .options = &table,
    .run = run_shutdown,
};

const struct verb verb_reload = {
    .name = "reload",
    .summary = "Read the config file again",
    .details = "No job is disturbed. If the file has a mistake, the old config stays.",
    .traits = TAKES_JSON,
    .run = run_reload,
};
