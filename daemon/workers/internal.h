/* What the files of this folder share. */
#pragma once

#include "journal.h"
#include "workers.h"

#include <sys/queue.h>

#define JOURNAL_SUFFIX ".journal"
#define SOCKET_SUFFIX ".socket"

struct hook;

struct workers {
    struct workers_setup setup; /* with copies of its texts */
    char *program;
    char boot_id[40];
    LIST_HEAD(, worker_link) links;
    TAILQ_HEAD(, hook) waiting_hooks, running_hooks;
    size_t waiting_hook_count, running_hook_count;
    bool dropping_hooks;
    uv_timer_t hook_starter, pruner;
};

struct worker_link {
    LIST_ENTRY(worker_link) entry;
    struct workers *workers;
    void *owner;
    char *name;
    char *journal_path, *socket_path;
    int pid;

    uv_pipe_t *pipe; /* NULL while there is no connection */
    struct buffer received;
    uv_timer_t probe;
    uint64_t probe_pause; /* milliseconds */

    int64_t told;   /* the sequence number of the last journal record that the owner has heard */
    int64_t stored; /* the highest receipt that is safe */
    int64_t urgent; /* the receipt that the worker waits for, or 0 */
    int64_t job, attempt; /* what it was last told to run or found running; else `job` is 0 */
    int offers;           /* a pipe that both sides can read: whoever does has the order. Or -1 */
    struct {
        int64_t job, attempt;
    } offered, taken; /* `taken` is the next after `job` */
    int64_t env_id;
    bool has_env;
    bool adopting;   /* found, and neither `adopted` nor `gone` has been told */
    bool unfinished; /* its journal ends in a job that was begun */
    bool is_outside; /* of the instance's cgroup, as an earlier daemon's may be */
    bool retiring, left, swept;
    char *farewell; /* why it left unasked */
    bool closed;
};

/* `stem` is the name of its files without their suffix. */
struct worker_link *worker_link_new(struct workers *workers, const char *stem,
                                    const struct journal_header *header);
/* Starts a process on the open and locked journal, and connects to it. */
bool worker_link_launch(struct worker_link *link, int journal, bool sweep, struct failure *failure);
/* Tells what is new in the journal. Connects to a worker that is to be adopted, and sees a dead one
 * through to `gone`. */
void worker_link_probe(struct worker_link *link);
/* Frees the link, with no further event, and leaves its files. */
void worker_link_close(struct worker_link *link);
void worker_link_send(struct worker_link *link, struct link_order *order);

/* These return a descriptor, or -1 with errno set. */
int launch_offer_pipe(void);
int launch_listen(const char *path);
int launch_connect(const char *path);
/* Starts the worker program; `listener` and `offers` may both be -1. Returns its pid, or -1 with
 * errno set. */
int launch_worker(const struct workers *workers, const char *const arguments[],
                  char *const environment[], int journal, int listener, int offers);
/* A stream on a descriptor that it takes over. Its `data` is `owner`. */
uv_pipe_t *launch_stream(struct workers *workers, int descriptor, void *owner, uv_read_cb on_read);
void launch_stream_close(uv_pipe_t *pipe);

void hooks_close(struct workers *workers);

void cgroups_prune_soon(struct workers *workers);
bool cgroups_is_outside(const struct workers *workers, const struct journal_header *header);
