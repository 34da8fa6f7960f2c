#include "job.h"

#include "clock.h"
#include "report.h"
#include "text.h"

#include <inttypes.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>

enum job_state job_state(const json_t *job)
{
    const char *name = get_word(job, "state");
    enum job_state state = JOB_WAITING;
    while (state < JOB_LOST && strcmp(job_state_names[state], name) != 0)
        state++;
    return state;
}

char *job_label(const json_t *job)
{
    enum job_state state = job_state(job);
    int signal_number = (int)get_integer(job, "signal");
    if (!job_state_is_final(state) && get_flag(job, "held"))
        return xstrdup("held");
    if (state == JOB_RUNNING && get_flag(job, "suspended"))
        return xstrdup("suspended");
    if (state == JOB_FAILED && signal_number && sigabbrev_np(signal_number))
        return xasprintf("failed (SIG%s)", sigabbrev_np(signal_number));
    if (state == JOB_FAILED && signal_number)
        return xasprintf("failed (signal %d)", signal_number);
    if (state == JOB_FAILED && get_integer(job, "exit_code"))
        return xasprintf("failed (%" PRId64 ")", get_integer(job, "exit_code"));
    return xstrdup(job_state_names[state]);
}

static bool has_own_code(const json_t *job)
{
    enum job_state state = job_state(job);
    return state == JOB_SUCCEEDED || (state == JOB_FAILED && get_integer(job, "exit_code") &&
                                      !get_integer(job, "signal") && !get_flag(job, "unstarted"));
}

char *job_reason(const json_t *job)
{
    char *reason = text_of(json_object_get(job, "reason"));
    AUTO_FREE char *label = job_label(job);
    const char *signal_name = sigabbrev_np((int)get_integer(job, "signal"));
    AUTO_FREE char *killed = xasprintf("killed by SIG%s", signal_name ? signal_name : "");
    if (strcmp(reason, label) == 0 ||
        (job_state(job) == JOB_FAILED && strcmp(reason, killed) == 0) ||
        (has_own_code(job) && strncmp(reason, "exit", strlen("exit")) == 0))
        *reason = '\0';
    return reason;
}

char *job_user(const json_t *job)
{
    static char *name;
    static uid_t named;
    if (!json_object_get(job, "uid"))
        return xstrdup("");
    uid_t uid = (uid_t)get_integer(job, "uid");
    /* A look-up may go over the network, and one user's jobs come in runs. */
    if (!name || uid != named) {
        const struct passwd *account = getpwuid(uid);
        free(name);
        name = account ? xstrdup(account->pw_name) : xasprintf("%u", uid);
        named = uid;
    }
    return xstrdup(name);
}

int64_t job_run_time(const json_t *job)
{
    int64_t started = get_time(job, "started"), ended = get_time(job, "ended");
    if (started && job_state(job) == JOB_RUNNING)
        return clock_wall() - started;
    return started && ended >= started ? ended - started : -1;
}

int job_exit_code(const json_t *job)
{
    int code = (int)get_integer(job, "exit_code");
    switch (job_state(job)) {
    case JOB_SUCCEEDED:
        return EXIT_SUCCESS;
    case JOB_TIMED_OUT:
        return EXIT_TIMED_OUT;
    case JOB_FAILED:
        if (get_integer(job, "signal"))
            return EXIT_SIGNAL_BASE + (int)get_integer(job, "signal");
        /* A job can fail though its command exits with 0, by printing too much. */
        return code ? code : EXIT_FAILURE;
    default:
        return get_flag(job, "cleaned") ? EXIT_OWN_FAILURE : EXIT_NO_RESULT;
    }
}

/* For a command that was typed as a shell would read it. */
static const char *shell_hint(const json_t *job)
{
    const char *program = json_string_value(json_array_get(json_object_get(job, "argv"), 0));
    bool was_not_found = get_flag(job, "unstarted") && get_integer(job, "exit_code") == 127;
    return was_not_found && program && strpbrk(program, " =|;") ? " (for shell text, use -c)" : "";
}

void job_note(const json_t *job, bool with_command)
{
    AUTO_FREE char *label = job_label(job);
    AUTO_FREE char *reason = job_reason(job);
    AUTO_FREE char *command = text_command(with_command ? json_object_get(job, "argv") : NULL);
    note("job %" PRId64 " %s%s%s%s%s%.200s", get_integer(job, "id"), label, *reason ? ": " : "",
         reason, shell_hint(job), *command ? ": " : "", command);
}

int job_conclude(const json_t *job)
{
    if (!has_own_code(job))
        job_note(job, false);
    return job_exit_code(job);
}

static int by_id(const void *left, const void *right)
{
    int64_t a = get_integer(*(json_t *const *)left, "id");
    int64_t b = get_integer(*(json_t *const *)right, "id");
    return (a > b) - (a < b);
}

json_t **jobs_by_id(const json_t *jobs)
{
    size_t count = json_array_size(jobs);
    json_t **sorted = xcalloc(count + 1, sizeof(json_t *));
    for (size_t i = 0; i < count; i++)
        sorted[i] = json_array_get(jobs, i);
    qsort(sorted, count, sizeof(json_t *), by_id);
    return sorted;
}
