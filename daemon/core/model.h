/* What the core knows. Others may read these structs; only the core writes them. */
#pragma once

#include "hash.h"
#include "id_map.h"
#include "job_plan.h"
#include "job_state.h"
#include "pool_settings.h"

#include <bsd/sys/queue.h>
#include <sys/types.h>

enum job_phase {
    PHASE_NEW,     /* made, and not yet placed */
    PHASE_WAITING, /* for a time, another job or a release */
    PHASE_QUEUED,
    PHASE_EVICTED,  /* to be discarded, once the job that displaced it is stored */
    PHASE_ASSIGNED, /* has a worker, and waits for its mark */
    PHASE_TAKEN,    /* from an offer, by a worker whose last result is still on its way */
    PHASE_RUNNING,
    PHASE_DOUBTED, /* marked by an earlier daemon; its workers have yet to say if it began */
    PHASE_ENDING,  /* over, but no one may hear of it until that is stored */
};

TAILQ_HEAD(job_list, job);

/* Kept small: there may be ten million. */
struct job {
    int64_t id;
    TAILQ_ENTRY(job) link; /* in a queue level or one of its pool's lists, by phase */
    struct pool *pool;
    struct job_extra *extra; /* NULL for most */
    struct job_run *run;     /* from its mark to the end of the attempt */
    int32_t priority;
    uint16_t user;       /* its owner's place in the core's `users` and its pool's `shares` */
    uint8_t state : 4;   /* enum job_state, as clients see it */
    uint8_t outcome : 4; /* enum job_state, once it is ending */
    uint8_t phase : 4;   /* enum job_phase */
    bool unstored : 1;
    bool guest : 1;   /* runs outside its pool's max and counts */
    bool starved : 1; /* was passed over for want of a resource, so it now reserves it */
};

_Static_assert(JOB_STATE_COUNT <= 16 && PHASE_ENDING < 16, "a job's bit-fields are too narrow");

/* Someone with unfinished jobs. A place without any may pass to another user. */
struct user {
    uid_t uid;
    int64_t unfinished, busy;
    int64_t turn; /* when one of the user's jobs last took a resource */
};

/* What one user has in one pool. */
struct share {
    int64_t queued, busy;
    int64_t turn; /* when one of the user's jobs last got a worker here */
};

struct dependent {
    int64_t id;
    bool on_any_end;
};

struct job_extra {
    struct job *job;
    struct job_plan plan;
    struct timer due_timer;
    struct id_set after; /* the unfinished jobs that it was made to wait for */
    int64_t blockers;    /* how many of those have yet to end */
    int64_t doomed_by;   /* one that did not succeed, found before the job was placed */
    struct dependent *dependents;
    size_t dependent_count, dependent_capacity;
};

enum mark_state {
    MARK_NONE,
    MARK_ASKED,
    MARK_HELD,
};

struct job_run {
    struct job *job;
    enum mark_state mark;
    int64_t mark_serial, marked_at;
    TAILQ_ENTRY(job_run) spare_link;
    bool spare; /* marked ahead, while still queued */
    bool from_other_boot;
    void *payload; /* the host's, from the mark */
    struct worker *worker, *offered_to;
    int64_t slot;
    struct buffer units; /* a strlist: "gpu=0,1" for named units, "cpu#4" for a count */
    int64_t started[CLOCK_COUNT];
    bool cancelled, suspended;
    int64_t grace;
    char *note;
    struct loan *loan;
};

/* A running job that waits for jobs of its own pool. */
struct loan {
    LIST_ENTRY(loan) link;
    struct job *lender;
    struct id_set awaited;
    size_t first_range; /* those before it have ended */
    int64_t borrower;
    int waits;
};

/* Where a launcher has put a worker. */
struct place {
    char *node;           /* NULL until it is up */
    char *allocation;     /* Slurm's job id */
    char *message;        /* the launcher's, while there is no node */
    int64_t ends, length; /* of the allocation, by the steady clock; 0 where it has no known end */
    int64_t since;        /* it came up */
};

struct worker {
    TAILQ_ENTRY(worker) link, idle_link;
    struct pool *pool;
    struct job *job, *offer;
    void *host;
    int64_t number;
    int64_t since; /* it became idle */
    bool guest, idle;
    bool unsettled;      /* an earlier daemon's, and has yet to answer */
    bool proven;         /* has finished a job */
    struct place *place; /* this and `tenant` are NULL for a local one */
    struct tenant *tenant;
    bool pending;  /* launched, and not yet up */
    bool standby;  /* prestarted, so it is waited for even with no job in the queue */
    bool outdated; /* its pool's launcher has changed since */
};

struct level {
    RB_ENTRY(level) node;
    struct lane *lane;
    int32_t priority;
    struct job_list jobs;
};

/* One user's queued jobs that need the same, so that if the first cannot start, none can. */
struct lane {
    LIST_ENTRY(lane) link;
    RB_ENTRY(lane) node;
    RB_HEAD(level_tree, level) levels;
    struct buffer need;
    uint16_t user;
    bool own_need; /* else the pool's */
    bool guest;
};

/* The numbers of these two are stored: add at the end. */
enum pool_state {
    POOL_RUNNING,
    POOL_SHUTDOWN,
    POOL_STOP,
    POOL_TIDYING,
    POOL_TERMINATED,
};

enum pool_origin {
    ORIGIN_DEFAULT,
    ORIGIN_CONFIG,
    ORIGIN_CLIENT,
    ORIGIN_TIED,
    ORIGIN_DROPPED, /* taken out of the config file */
};

extern const char *const pool_state_names[];

/* What is stored of a pool. */
struct pool_record {
    char *name;
    char *tie;
    struct pool_settings given;
    enum pool_state state;
    enum pool_origin origin;
    bool paused;
};

/* What a pool's launcher does for one user or, where the daemon is not shared, for all. */
struct tenant {
    LIST_ENTRY(tenant) link;
    struct pool *pool;
    uid_t uid;
    int64_t workers, pending;
    struct worker *guest; /* that has been launched, and has no job yet */
    int64_t failures;     /* in a row */
    int64_t last_doubted; /* the newest worker's number at the last of them */
    char *error;
    struct timer backoff;
    int64_t seen_length; /* of the longest allocation */
};

struct pool_launch {
    LIST_HEAD(, tenant) tenants;
    int64_t pending;      /* of the pool's `workers` */
    int64_t asked_length; /* of an allocation, as the launcher's text has it */
    bool gave_up;
};

struct pool {
    struct pool_record record;
    struct pool_settings settings; /* resolved */
    UT_hash_handle hh;

    LIST_HEAD(, lane) lanes;
    RB_HEAD(lane_tree, lane) lanes_by_kind;
    struct share *shares;
    size_t share_count;
    struct job_list waiting, busy, doubted, aside;
    TAILQ_HEAD(worker_list, worker) all_workers;
    struct worker_list idle_workers; /* the longest idle last */
    TAILQ_HEAD(, job_run) spare_marks;
    LIST_HEAD(, loan) loans;
    struct buffer slots; /* a byte each: 1 while taken */

    int64_t workers, idle, active, queued; /* guests are in none of these */
    int64_t unfinished, waiting_count, spare_count, offers, unsettled;
    int64_t largest, completed, rejected, last_worker_number;
    int64_t owed_workers; /* that died, and are yet to be replaced */
    int64_t typical_run, longest_run, last_end;
    struct pool_launch launch;
    char *spawn_trouble;

    struct timer idle_timer, mark_timer, spawn_timer, tie_timer;
    TAILQ_ENTRY(pool) touched_link;
    bool touched;
};

struct unit {
    char *name;
    int64_t holder;
};

struct resource {
    char *name;
    int64_t total, used;
    struct unit *units; /* `total` of them; NULL for a plain count */
};

struct core {
    const struct core_effects *effects;
    void *host;
    int64_t now[CLOCK_COUNT];
    int64_t cpus, boot, next_id, mark_serial;
    struct id_map jobs;
    struct job_slab *slab;
    struct job *vacant_jobs;
    struct pool *pools;
    TAILQ_HEAD(, pool) touched;
    struct timers timers;
    struct resource *resources;
    size_t resource_count;
    struct user *users;
    size_t user_count;
    int64_t turns;
    bool is_shared; /* each user but root may hold only a share of the limits */
    struct job **starved;
    size_t starved_count;
    int64_t workers;  /* of all pools, guests too */
    int64_t underway; /* jobs that are assigned, running or ending, and pools that are tidying */
    int holds; /* nothing is dispatched while there is one: recovery, a mass cancel, a halt */
    bool draining;
    bool kept_due_jobs;                         /* draining may have kept a job from its turn */
    const char *no_memory_limit, *no_cpu_limit; /* the host's reasons, where it can set none */
};

static inline uid_t job_owner(const struct core *core, const struct job *job)
{
    return core->users[job->user].uid;
}

static inline struct job_plan *job_plan(const struct job *job)
{
    return job->extra ? &job->extra->plan : NULL;
}

static inline int64_t job_attempts_ended(const struct job *job)
{
    return job->extra ? job->extra->plan.attempts : 0;
}

static inline bool job_is_periodic(const struct job *job)
{
    return job->extra && job_plan_is_periodic(&job->extra->plan);
}
