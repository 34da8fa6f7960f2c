/* The daemon's side of worker processes: start them, talk to them, adopt those of an earlier
 * daemon and read what dead ones left. Nothing here decides what runs.
 *
 * Events come only from the loop, never from inside one of the calls below (workers_adopt apart),
 * and whatever they point to is borrowed for the call. */
#pragma once

#include "attempt.h"
#include "pool_settings.h"

#include <uv.h>

struct workers;
struct worker_link;

struct worker_identity {
    const char *pool;
    int64_t number;       /* it is called POOL-worker-NUMBER */
    bool guest;           /* outside its pool's counts */
    const char *launcher; /* or NULL */
    uid_t owner;          /* whom the launcher runs as; 0 for the daemon's own user */
};

/* One attempt of a job, with what it holds while it runs. */
struct worker_claim {
    int64_t job, attempt, slot;
    int64_t started;     /* wall time; only in the `began` event */
    struct buffer units; /* a strlist: "gpu=0,1" for named units, "cpu#4" for a count */
};

/* Where a launcher has put a worker. */
struct worker_place {
    const char *node; /* NULL until it is up */
    const char *allocation, *message;
    int64_t ends, length; /* of the allocation, by the steady clock; 0 where it has no known end */
};

struct worker_order {
    struct worker_claim claim;
    const struct buffer *spec;            /* a packed job_spec without `env` */
    const struct buffer *env;             /* a strlist */
    int64_t env_id;                       /* the same id always means the same environment */
    const char *identity;                 /* part of that environment; may be NULL */
    const struct pool_settings *settings; /* resolved */
};

struct worker_result {
    int64_t job, attempt;
    int64_t receipt; /* for worker_link_stored */
    const struct attempt *report;
    /* Each stream whole where it is small; else empty, and its file is synced. */
    const struct buffer *output[STREAM_COUNT];
    bool urgent;   /* the worker takes no further job until this is stored */
    bool retiring; /* the worker takes no further job at all; `gone` follows */
};

/* `owner` is the caller's own pointer for one worker. */
struct worker_events {
    /* A journal of an earlier daemon's worker, dead or alive. Returns its owner. Its past follows
     * as `began` and `ended` events, which may be of attempts that were stored long ago, and may be
     * told twice; then comes `adopted` or `gone`. */
    void *(*found)(void *context, struct worker_link *link, const struct worker_identity *identity);
    /* Only from a journal: a live worker does not announce the start of an order. */
    void (*began)(void *owner, const struct worker_claim *claim);
    /* All that a found worker did is told, and it takes orders. */
    void (*adopted)(void *owner);
    /* Only of a worker with a launcher, which takes no order until it has a node. */
    void (*placed)(void *owner, const struct worker_place *place);
    void (*ended)(void *owner, const struct worker_result *result);
    /* What holds the running job up, or NULL when nothing does any more. */
    void (*note)(void *owner, const char *text, bool suspended);
    /* The answer to worker_link_watch. */
    void (*output)(void *owner);
    /* The answer to worker_link_input; `offset` counts all the bytes that the job's pipe has taken.
     */
    void (*input_taken)(void *owner, int64_t offset, bool closed);
    /* The worker is no more, and neither is any process of its job. Every attempt that it began has
     * had its `ended`, so an order without one never began. `why` is NULL where it left in order.
     */
    void (*gone)(void *owner, const char *why);
};

struct workers_setup {
    uv_loop_t *loop;
    const char *directory;     /* the instance folder's absolute path */
    const char *instance_id;   /* TPOOL_JOB_MARK is INSTANCE_ID:JOB:ATTEMPT */
    const char *cgroup;        /* the root of the instance's, or NULL; not copied */
    const char *system_socket; /* NULL unless it serves many users */
    uint64_t open_files;       /* the soft RLIMIT_NOFILE from before the daemon raised its own */
    const struct worker_events *events;
    void *context;
};

/* Finds the worker program and makes the folders that workers use. Sets SA_NOCLDWAIT, so the daemon
 * can wait for no child. */
struct workers *workers_open(const struct workers_setup *setup, struct failure *failure);
/* Reads every journal and tells what is in it before it returns. */
bool workers_adopt(struct workers *workers, struct failure *failure);
/* Drops every link, with no further event; workers finish their jobs alone. The loop must run on
 * until the handles have closed. */
void workers_close(struct workers *workers);

/* The worker takes an order at once. NULL where it cannot be started. */
struct worker_link *workers_start(struct workers *workers, const struct worker_identity *identity,
                                  void *owner, struct failure *failure);
/* Runs shell text outside any job, with a login's environment and `facts` (a strlist of K=V), and
 * calls `done`, which may be NULL, when it and its children are gone or it could not be run.
 * Past 1,024 that wait for their turn, one with no `done` is dropped. */
void workers_run_hook(struct workers *workers, const char *text, const struct buffer *facts,
                      int64_t timeout, void (*done)(void *context), void *context);

/* Orders for a link are dropped once its worker has died. Those about the running job name it, and
 * are ignored by a worker that has gone on to another. */
int worker_link_pid(const struct worker_link *link);
void worker_link_run(struct worker_link *link, const struct worker_order *order);
/* As worker_link_run, for a busy worker to take when its job ends. False where this order cannot be
 * offered. Each offer needs a worker_link_recall, at the latest in that job's `ended` event. */
bool worker_link_offer(struct worker_link *link, const struct worker_order *order);
/* False where the worker has taken it. */
bool worker_link_recall(struct worker_link *link);
/* TERM to the whole tree, KILL after `grace`; the attempt ends `cancelled`. */
void worker_link_cancel(struct worker_link *link, int64_t job, int64_t grace);
void worker_link_signal(struct worker_link *link, int64_t job, int signal);
/* Stops or continues the tree, and its time limit with it. A `note` follows. */
void worker_link_suspend(struct worker_link *link, int64_t job, bool suspended);
/* Asks for one `output` event once a stream's file is longer than `seen`; -1 leaves a stream out.
 */
void worker_link_watch(struct worker_link *link, int64_t job, const int64_t seen[STREAM_COUNT]);
void worker_link_input(struct worker_link *link, int64_t job, int64_t offset,
                       const struct buffer *data, bool end);
/* The results up to this one are synced. Cheap enough to call for each, and due for those too that
 * were stored long ago; allowed after `gone`. */
void worker_link_stored(struct worker_link *link, int64_t receipt);
/* Tells an idle worker to leave; `gone` follows. */
void worker_link_retire(struct worker_link *link);
/* After `gone`, once all its results are synced: deletes the journal and frees the link. */
void worker_link_release(struct worker_link *link);
