/* tpoold-worker runs the jobs that tpoold gives it, one at a time.
 *
 *   tpoold-worker NAME                           serves a daemon; NAME is only there for `ps`
 *   tpoold-worker NAME --sweep                   ends the job of a worker that died
 *   tpoold-worker --hold                         idles, so that systemd keeps the workers' cgroup
 *   tpoold-worker NAME --remote                  serves a relay on stdin and stdout
 *   tpoold-worker --hook TIMEOUT OPEN_FILES TEXT runs one hook */
#include "confine.h"
#include "hook.h"
#include "quantity.h"
#include "relay.h"
#include "remote.h"
#include "sweep.h"
#include "warm_program.h"

#include <err.h>
#include <fcntl.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    EXIT_OWN_FAILURE = 125,
    /* Stating it stops malloc from raising it, and then keeping what a large job needed. */
    OWN_MAPPING_BYTES = 128 << 10,
};

static struct worker worker = {.uplink = {.listener = -1, .offers = -1, .connection = -1}};

/* Returns why it leaves, where that is not in order. */
static const char *serve(void)
{
    while (!worker.terminated && !worker.leaving && worker.uplink.connection >= 0) {
        bool idle = !worker.next || !recorder_make_room(&worker.recorder);
        if (idle && worker.relay)
            relay_idle(&worker);
        else if (idle)
            worker_wait(&worker, NULL, 0, NEVER);
        else if (!job_run_next(&worker))
            return "it cannot write to its journal";
    }
    return worker.terminated ? "it was told to stop" : NULL;
}

static bool work(bool sweeping, struct failure *failure)
{
    if (fcntl(LINK_OFFERS_DESCRIPTOR, F_SETFD, FD_CLOEXEC) == 0)
        worker.uplink.offers = LINK_OFFERS_DESCRIPTOR;
    CLEANUP(buffer_free) struct buffer journal = {0};
    if (!recorder_open(&worker.recorder, sweeping ? LINK_FRAME_LIMIT : JOURNAL_HEADER_LIMIT,
                       &journal, failure) ||
        !worker_prepare(&worker, worker.recorder.header.open_files, failure))
        return false;
    worker.name = journal_worker_name(&worker.recorder.header);
    worker.uplink.listener = LINK_LISTENER_DESCRIPTOR;
    fcntl(worker.uplink.listener, F_SETFD, FD_CLOEXEC);
    if (!sweeping)
        confine_worker(&worker);
    uplink_serve(&worker);
    if (sweeping)
        sweep_run(&worker, &journal);
    else if (worker.recorder.header.launcher)
        relay_open(&worker);
    buffer_free(&journal);

    struct link_report left = {.kind = REPORT_LEFT, .text = (char *)serve()};
    warm_program_stop(&worker, NULL);
    const char *farewell = worker.relay ? relay_close(&worker) : NULL;
    if (!left.text)
        left.text = (char *)farewell;
    recorder_append(&worker.recorder, &left);
    if (worker.terminated)
        recorder_sync(&worker.recorder);
    /* The lock goes before the link, so that the daemon finds it free at its first try. */
    close(worker.recorder.file);
    return true;
}

static bool work_remotely(struct failure *failure)
{
    if (!remote_open(&worker, failure))
        return false;
    serve();
    warm_program_stop(&worker, NULL);
    remote_close(&worker);
    return true;
}

static bool run_lone_hook(char **arguments, struct failure *failure)
{
    const char *home = getenv("HOME"), *name = getenv("TPOOL_HOOK");
    struct hook hook = {.name = name ? name : "pool's",
                        .text = arguments[2],
                        .env = environ,
                        .directory = home ? home : "/",
                        .umask = 022,
                        .awaits_children = true};
    int64_t open_files;
    if (!integer_parse(arguments[0], &hook.timeout, failure) ||
        !integer_parse(arguments[1], &open_files, failure) ||
        !worker_prepare(&worker, open_files, failure))
        return false;
    fcntl(LINK_JOURNAL_DESCRIPTOR, F_SETFD, FD_CLOEXEC);
    free(hook_run(&worker, &hook));
    buffer_free(&hook.output);
    return true;
}

int main(int argc, char **argv)
{
    mallopt(M_MMAP_THRESHOLD, OWN_MAPPING_BYTES);
    while (argc == 2 && strcmp(argv[1], LINK_HOLD_FLAG) == 0)
        pause();
    struct failure failure;
    bool done;
    if (argc == 5 && strcmp(argv[1], LINK_HOOK_FLAG) == 0)
        done = run_lone_hook(argv + 2, &failure);
    else if (argc == 3 && strcmp(argv[2], LINK_SWEEP_FLAG) == 0)
        done = work(true, &failure);
    else if (argc == 3 && strcmp(argv[2], LINK_REMOTE_FLAG) == 0)
        done = work_remotely(&failure);
    else if (argc == 2 && strstr(argv[1], "-worker-"))
        done = work(false, &failure);
    else
        done = fail(&failure, FAILURE_INVALID, "this is a part of tpoold, which starts it itself");
    if (!done)
        warnx("%s", failure.message);
    return done ? EXIT_SUCCESS : EXIT_OWN_FAILURE;
}
