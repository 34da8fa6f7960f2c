#include "hook.h"

#include "clock.h"
#include "layout.h"
#include "tpool_limits.h"
#include "tree.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <paths.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

void hook_log(const struct worker *worker, const char *data, size_t size)
{
    if (worker->remote) {
        uplink_send(&worker->uplink,
                    &(struct link_report){.kind = REPORT_LOG, .data = {(char *)data, size}});
        return;
    }
    if (!disk_has_room("."))
        return;
    int log = open(LAYOUT_HOOK_LOG, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    if (log < 0 || write(log, data, size) < 0)
        warn("%s", LAYOUT_HOOK_LOG);
    descriptor_close(&log);
}

static void take_output(const struct worker *worker, struct hook *hook, int *pipe)
{
    char piece[8 << 10];
    ssize_t size = read(*pipe, piece, sizeof piece);
    if (size <= 0) {
        descriptor_close(pipe);
        return;
    }
    hook_log(worker, piece, (size_t)size);
    buffer_append(&hook->output, piece,
                  MIN((size_t)size, LIMIT_INLINE_OUTPUT_BYTES - hook->output.size));
}

static bool is_over(const struct hook *hook, const struct tree *tree, int pipe)
{
    if (tree->stopping)
        return tree->empty;
    return pipe < 0 && (hook->awaits_children ? tree->empty : tree->exited);
}

/* False where it passed its time limit. */
static bool supervise(struct worker *worker, struct hook *hook, struct tree *tree, int *pipe)
{
    int64_t deadline = clock_steady() + hook->timeout;
    bool in_time = true;
    for (;;) {
        if (hook->before)
            job_obey_stop(worker, hook->before, tree);
        if (!tree->stopping && clock_steady() >= deadline) {
            in_time = false;
            tree_stop(tree, TREE_GRACE);
        }
        int64_t due = tree_advance(tree, worker);
        if (hook->before)
            job_set_note(worker, hook->before, tree->survivors);
        if (is_over(hook, tree, *pipe))
            return in_time;
        struct pollfd watched = {*pipe, POLLIN};
        worker_wait(worker, &watched, 1, tree->stopping ? due : deadline);
        if (watched.revents)
            take_output(worker, hook, pipe);
    }
}

static void log_failure(const struct worker *worker, const char *reason)
{
    AUTO_FREE char *line =
        worker->job ? xasprintf("tpoold: job %lld: %s\n", (long long)worker->job->order.job, reason)
                    : xasprintf("tpoold: %s\n", reason);
    hook_log(worker, line, strlen(line));
}

char *hook_run(struct worker *worker, struct hook *hook)
{
    char *argv[] = {_PATH_BSHELL, "-c", (char *)hook->text, NULL};
    int ends[2] = {-1, -1};
    bool piped = pipe2(ends, O_CLOEXEC) == 0;
    struct tree tree = {
        .spawn = {.argv = argv,
                  .env = hook->env,
                  .directory = hook->directory,
                  .directory_optional = true,
                  .input = -1,
                  .output = ends[1],
                  .errors = ends[1],
                  .umask = hook->umask,
                  .as_worker = true,
                  .failed = piped ? SPAWN_FINE : SPAWN_DESCRIPTORS,
                  .error = errno},
        .group_only = worker->has_leftovers,
    };
    tree_start(&tree, worker);
    AUTO_FREE char *cause =
        supervise(worker, hook, &tree, &ends[0])
            ? tree_explain(&tree)
            : xasprintf("passed its time limit of %s", duration_format(hook->timeout).text);
    tree_finish(&tree, worker);
    descriptor_close(&ends[0]);
    if (!cause)
        return NULL;
    char *reason = xasprintf("the %s hook failed: %s", hook->name, cause);
    log_failure(worker, reason);
    return reason;
}
