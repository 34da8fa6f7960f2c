/* Hooks that belong to no job. Each runs under a worker program of its own, which holds a pipe open
 * until the hook is over. */
#include "instance.h"
#include "internal.h"
#include "login.h"
#include "strlist.h"

#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    RUNNING_LIMIT = 16,
    WAITING_LIMIT = 1024,
};

struct hook {
    TAILQ_ENTRY(hook) entry;
    struct workers *workers;
    char *text;
    struct buffer env;
    int64_t timeout;
    void (*done)(void *context);
    void *context;
    uv_pipe_t *pipe;
};

static void hook_free(struct hook *hook)
{
    launch_stream_close(hook->pipe);
    buffer_free(&hook->env);
    free(hook->text);
    free(hook);
}

static void hook_finish(struct hook *hook)
{
    if (hook->done)
        hook->done(hook->context);
    hook_free(hook);
}

static void start_waiting(uv_timer_t *timer);

static void on_read(uv_stream_t *stream, ssize_t size, const uv_buf_t *bytes)
{
    if (size >= 0)
        return;
    struct hook *hook = stream->data;
    struct workers *workers = hook->workers;
    TAILQ_REMOVE(&workers->running_hooks, hook, entry);
    workers->running_hook_count--;
    uv_timer_start(&workers->hook_starter, start_waiting, 0, 0);
    hook_finish(hook);
}

static bool hook_start(struct hook *hook)
{
    struct workers *workers = hook->workers;
    AUTO_FREE char *timeout = xasprintf("%" PRId64, hook->timeout);
    AUTO_FREE char *open_files = xasprintf("%" PRId64, (int64_t)workers->setup.open_files);
    const char *arguments[] = {"tpoold-worker", LINK_HOOK_FLAG, timeout,
                               open_files,      hook->text,     NULL};
    AUTO_FREE char **environment = strlist_vector(&hook->env);
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    int pid = launch_worker(workers, arguments, environment, ends[1], -1, -1);
    close(ends[1]);
    if (pid < 0) {
        close(ends[0]);
        return false;
    }
    hook->pipe = launch_stream(workers, ends[0], hook, on_read);
    TAILQ_INSERT_TAIL(&workers->running_hooks, hook, entry);
    workers->running_hook_count++;
    return true;
}

static void start_waiting(uv_timer_t *timer)
{
    struct workers *workers = timer->data;
    struct hook *hook;
    while (workers->running_hook_count < RUNNING_LIMIT &&
           (hook = TAILQ_FIRST(&workers->waiting_hooks))) {
        TAILQ_REMOVE(&workers->waiting_hooks, hook, entry);
        workers->waiting_hook_count--;
        if (!hook_start(hook)) {
            warn("cannot run a hook");
            hook_finish(hook);
        }
    }
}

void workers_run_hook(struct workers *workers, const char *text, const struct buffer *facts,
                      int64_t timeout, void (*done)(void *context), void *context)
{
    /* Hooks that someone waits for are bounded by whatever waits. */
    if (!done && workers->waiting_hook_count >= WAITING_LIMIT) {
        if (!workers->dropping_hooks)
            warnx("%d hooks are waiting to run; further ones are dropped", WAITING_LIMIT);
        workers->dropping_hooks = true;
        return;
    }
    if (workers->waiting_hook_count == 0)
        workers->dropping_hooks = false;
    struct hook *hook = xmalloc(sizeof *hook);
    *hook = (struct hook){.workers = workers,
                          .text = xstrdup(text),
                          .timeout = timeout,
                          .done = done,
                          .context = context};
    AUTO_FREE char *directory = xasprintf("TPOOL_DIR=%s", workers->setup.directory);
    login_add_env(&hook->env, geteuid());
    strlist_add(&hook->env, directory);
    if (workers->setup.system_socket)
        strlist_addf(&hook->env, "TPOOL_SOCKET=%s", workers->setup.system_socket);
    buffer_append(&hook->env, facts->data, facts->size);
    TAILQ_INSERT_TAIL(&workers->waiting_hooks, hook, entry);
    workers->waiting_hook_count++;
    uv_timer_start(&workers->hook_starter, start_waiting, 0, 0);
}

void hooks_close(struct workers *workers)
{
    TAILQ_CONCAT(&workers->running_hooks, &workers->waiting_hooks, entry);
    for (struct hook *hook = TAILQ_FIRST(&workers->running_hooks), *next; hook; hook = next) {
        next = TAILQ_NEXT(hook, entry);
        hook_free(hook);
    }
    TAILQ_INIT(&workers->running_hooks);
}
