/* The set of workers: making a new one's journal, and finding those of an earlier daemon. */
#include "internal.h"
#include "layout.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <unistd.h>

/* It is beside the daemon once installed, and one folder down where it was built. */
static char *find_program(struct failure *failure)
{
    static const char *const places[] = {"tpoold-worker", "worker/tpoold-worker"};
    char own[PATH_MAX] = "";
    if (readlink("/proc/self/exe", own, sizeof own - 1) < 0) {
        fail_errno(failure, "/proc/self/exe");
        return NULL;
    }
    const char *folder = dirname(own);
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        char *path = xasprintf("%s/%s", folder, places[i]);
        if (access(path, X_OK) == 0)
            return path;
        free(path);
    }
    fail_errno(failure, "%s/%s", folder, places[0]);
    return NULL;
}

struct workers *workers_open(const struct workers_setup *setup, struct failure *failure)
{
    struct workers *workers = xcalloc(1, sizeof *workers);
    if (layout_boot_id(workers->boot_id, failure))
        workers->program = find_program(failure);
    if (!workers->program) {
        free(workers);
        return NULL;
    }
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL, .sa_flags = SA_NOCLDWAIT}, NULL);
    workers->setup = *setup;
    workers->setup.directory = xstrdup(setup->directory);
    workers->setup.instance_id = xstrdup(setup->instance_id);
    TAILQ_INIT(&workers->waiting_hooks);
    TAILQ_INIT(&workers->running_hooks);
    uv_timer_init(setup->loop, &workers->hook_starter);
    uv_timer_init(setup->loop, &workers->pruner);
    workers->hook_starter.data = workers->pruner.data = workers;
    cgroups_prune_soon(workers);
    return workers;
}

static void free_workers(uv_handle_t *hook_starter)
{
    struct workers *workers = hook_starter->data;
    free((char *)workers->setup.directory);
    free((char *)workers->setup.instance_id);
    free(workers->program);
    free(workers);
}

static void close_last_handle(uv_handle_t *pruner)
{
    struct workers *workers = pruner->data;
    uv_close((uv_handle_t *)&workers->hook_starter, free_workers);
}

void workers_close(struct workers *workers)
{
    while (!LIST_EMPTY(&workers->links)) {
        struct worker_link *link = LIST_FIRST(&workers->links);
        /* This spares the worker a sync of what is stored already. */
        worker_link_send(link, &(struct link_order){.kind = ORDER_STORED});
        worker_link_close(link);
    }
    hooks_close(workers);
    uv_close((uv_handle_t *)&workers->pruner, close_last_handle);
}

static bool prepare_journal(int file, const struct journal_header *header)
{
    CLEANUP(buffer_free) struct buffer bytes = {0};
    journal_put_header(header, &bytes);
    if (flock(file, LOCK_EX | LOCK_NB) != 0)
        return false;
    errno = posix_fallocate(file, 0, JOURNAL_BYTES);
    return errno == 0 && pwrite(file, bytes.data, bytes.size, 0) == (ssize_t)bytes.size;
}

static bool start_on_new_journal(struct worker_link *link, const struct journal_header *header,
                                 struct failure *failure)
{
    int file = open(link->journal_path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    bool started = file >= 0 && prepare_journal(file, header)
                       ? worker_link_launch(link, file, false, failure)
                       : fail_errno(failure, "cannot make its journal");
    if (file >= 0)
        close(file);
    return started;
}

struct worker_link *workers_start(struct workers *workers, const struct worker_identity *identity,
                                  void *owner, struct failure *failure)
{
    struct journal_header header = {
        .pool = (char *)identity->pool,
        .number = identity->number,
        .guest = identity->guest,
        .launcher = (char *)identity->launcher,
        .owner = identity->owner,
        .program = identity->launcher ? workers->program : NULL,
        .boot_id = workers->boot_id,
        .directory = (char *)workers->setup.directory,
        .instance_id = (char *)workers->setup.instance_id,
        .system_socket = (char *)workers->setup.system_socket,
        .cgroup = (char *)workers->setup.cgroup,
        .open_files = (int64_t)workers->setup.open_files,
    };
    if (getentropy(&header.salt, sizeof header.salt) != 0) {
        fail_errno(failure, "cannot start a worker: getentropy");
        return NULL;
    }
    AUTO_FREE char *stem = journal_stem(&header);
    struct worker_link *link = worker_link_new(workers, stem, &header);
    link->owner = owner;
    if (start_on_new_journal(link, &header, failure))
        return link;
    fail_within(failure, "cannot start %s", link->name);
    worker_link_release(link);
    return NULL;
}

/* Leaves `header` empty for a journal that no worker ever had, or that a power cut wiped. */
static bool read_header(const struct workers *workers, const char *path,
                        struct journal_header *header, struct failure *failure)
{
    const char *folder = workers->setup.directory;
    CLEANUP(buffer_free) struct buffer start = {0};
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return fail_errno(failure, "%s/%s", folder, path);
    bool loaded = journal_load(file, JOURNAL_HEADER_LIMIT, &start);
    close(file);
    if (!loaded)
        return fail_errno(failure, "%s/%s", folder, path);
    enum journal_status status = journal_take_header(&start, header, &(struct journal_cursor){0});
    if (status == JOURNAL_NEWER)
        return fail(failure, FAILURE_CONFLICT,
                    "%s/%s is from a newer version of tpool; run that version", folder, path);
    return status != JOURNAL_DAMAGED ||
           fail(failure, FAILURE_CONFLICT,
                "%s/%s is damaged; remove it to go on, and its last jobs may run again", folder,
                path);
}

static void adopt(struct workers *workers, const char *path, const struct journal_header *header)
{
    if (!header->pool) {
        unlink(path);
        return;
    }
    const char *name = path + strlen(LAYOUT_WORKERS "/");
    AUTO_FREE char *stem = xmemdup(name, strlen(name) - strlen(JOURNAL_SUFFIX));
    struct worker_link *link = worker_link_new(workers, stem, header);
    struct worker_identity identity = {header->pool, header->number, header->guest,
                                       .launcher = header->launcher, .owner = (uid_t)header->owner};
    link->adopting = true;
    link->owner = workers->setup.events->found(workers->setup.context, link, &identity);
    worker_link_probe(link);
}

bool workers_adopt(struct workers *workers, struct failure *failure)
{
    CLEANUP(globfree) glob_t found = {0};
    int status = glob(LAYOUT_WORKERS "/*" JOURNAL_SUFFIX, GLOB_ERR, NULL, &found);
    if (status != 0)
        return status == GLOB_NOMATCH ||
               fail_errno(failure, "%s/" LAYOUT_WORKERS, workers->setup.directory);
    /* One journal that is refused leaves all of them untouched. */
    struct journal_header *headers = xcalloc(found.gl_pathc, sizeof *headers);
    bool readable = true;
    for (size_t i = 0; readable && i < found.gl_pathc; i++)
        readable = read_header(workers, found.gl_pathv[i], &headers[i], failure);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        if (readable)
            adopt(workers, found.gl_pathv[i], &headers[i]);
        journal_header_free(&headers[i]);
    }
    free(headers);
    return readable;
}
