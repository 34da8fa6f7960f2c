/* The core decides and does no I/O. Time and events come in through these calls, and effects go out
 * through `core_effects`, none of which may call back in.
 *
 * The host must store effects in the order in which they come. That order is why a job can be
 * marked before its submit is synced, and a dependent started before its parent's result is. */
#pragma once

#include "job_limits.h"
#include "model.h"
#include "quantity.h"

#define DEFAULT_GRACE (5 * SECOND)

struct core_effects {
    /* Store that the job may have begun, then call core_job_marked. */
    void (*mark)(void *host, const struct job *job);
    void (*unmark)(void *host, const struct job *job);
    void (*drop_payload)(void *payload);
    /* Store its pool, priority and plan, unmarked. `report` is what core_attempt_ended was given,
     * if that is the cause. */
    void (*save)(void *host, const struct job *job, const void *report);
    /* Store its `outcome`, then call core_job_retire. With no `reason`, the report has it. */
    void (*finish)(void *host, const struct job *job, const char *reason, const void *report);
    /* Its `state` has changed, to one that is not final. */
    void (*announce)(void *host, const struct job *job);

    /* Returns the worker's `host`, or NULL. */
    void *(*spawn)(void *host, struct worker *worker, struct failure *failure);
    void (*start)(void *host, const struct job *job);
    /* Lets a busy worker start this job, in its present slot, as soon as its own ends. May decline.
     */
    bool (*offer)(void *host, const struct worker *worker, const struct job *job);
    /* False where the worker has taken the offer. */
    bool (*recall)(void *host, const struct worker *worker);
    void (*cancel)(void *host, const struct job *job);
    /* The core is done with this idle worker, and frees it. */
    void (*retire)(void *host, struct worker *worker);

    void (*save_pool)(void *host, const struct pool *pool);
    /* Run its on-terminated hook, then call core_pool_tidied. */
    void (*tidy)(void *host, const struct pool *pool);
    void (*remove_pool)(void *host, const struct pool *pool);

    /* The `report` of an attempt of which there is only a mark from an earlier boot. */
    const void *lost_report;
};

/* Nothing is dispatched until core_recovered. */
struct core *core_new(const struct core_effects *effects, void *host, int64_t cpus, int64_t boot,
                      int64_t next_id);
void core_free(struct core *core);
void core_set_time(struct core *core, int64_t steady, int64_t wall);
/* When core_run_timers is next needed, or TIME_NEVER. */
int64_t core_next_timer(struct core *core, enum core_clock clock);
void core_run_timers(struct core *core);
struct job *core_job(const struct core *core, int64_t id);
struct pool *core_pool(const struct core *core, const char *name);
/* Refuses new jobs from now on, and lets no timed job become due unless a running job is waiting
 * for jobs. `now` cancels every job. */
void core_drain(struct core *core, bool now);
/* Before the daemon leaves: withdraws every unused mark and starts nothing more. */
void core_halt(struct core *core);

/* Resources */

struct resource_definition {
    const char *name;
    int64_t count;
    const struct buffer *units; /* a strlist; empty for a plain count */
};

/* Running jobs keep what they hold. */
void core_set_resources(struct core *core, const struct resource_definition *definitions,
                        size_t count);
/* Refuses needs that can never be met. */
bool core_check_needs(const struct core *core, const struct buffer *needs, struct failure *failure);
/* Refuses limits that the host cannot set. */
bool core_check_limits(const struct core *core, const struct pool_settings *pool,
                       struct job_limits limits, struct failure *failure);

/* Pools */

struct pool *core_find_pool(const struct core *core, const char *name, struct failure *failure);
/* Checks settings against the other pools and the resources. */
bool core_check_settings(const struct core *core, const char *name,
                         const struct pool_settings *given, struct failure *failure);
/* Copies the record. A tied pool starts out untied. */
struct pool *core_pool_create(struct core *core, const struct pool_record *record,
                              struct failure *failure);
bool core_pool_configure(struct core *core, struct pool *pool, const struct pool_settings *given,
                         enum pool_origin origin, struct failure *failure);
void core_pool_pause(struct core *core, struct pool *pool, bool paused);
int64_t core_pool_prestart(struct core *core, struct pool *pool, int64_t most);
/* With `now`, adds the jobs that never started to `unstarted`, which may be NULL. */
void core_pool_shutdown(struct core *core, struct pool *pool, bool now, struct id_set *unstarted);

/* Frees a pool that is tied or was dropped. */
void core_pool_tidied(struct core *core, struct pool *pool);
bool core_pool_remove(struct core *core, struct pool *pool, struct failure *failure);
/* An untied pool shuts down after a minute. */
void core_pool_tie(struct core *core, struct pool *pool, bool tied);
/* How many more of a user's jobs it takes now. */
int64_t core_pool_room(const struct core *core, const struct pool *pool, uid_t uid);
/* Fills `jobs` with the first that are queued, in the order in which they would start. */
size_t core_pool_next_queued(const struct pool *pool, struct job **jobs, size_t most);

/* Admission: check, route, create, add dependencies, place; then say how the store fared. */

enum verdict {
    VERDICT_ACCEPT,
    VERDICT_DISCARD,
    VERDICT_EVICT,
    VERDICT_CALLER_RUNS,
    VERDICT_BLOCK,
    VERDICT_REFUSE,
};

/* `plan` may be NULL. */
bool core_check_job(const struct core *core, const struct pool *pool, int32_t priority,
                    const struct job_plan *plan, struct failure *failure);
/* Whether a user may have `count` more unfinished jobs. */
bool core_check_count(const struct core *core, uid_t uid, int64_t count, struct failure *failure);
bool core_check_open(const struct core *core, const struct pool *pool, struct failure *failure);
/* Whether a job with this plan and no dependency would start out waiting, and so needs no room. */
bool core_plan_waits(const struct core *core, const struct job_plan *plan);
/* Applies on-full. `*pool` becomes the last pool of a chain of overflows. */
enum verdict core_route(const struct core *core, struct pool **pool, uid_t uid,
                        struct failure *failure);
/* Counts a job that a pool had no room for. */
void core_pool_rejected(struct pool *pool);
/* Copies the plan. */
struct job *core_job_create(struct core *core, struct pool *pool, uid_t owner, int32_t priority,
                            const struct job_plan *plan);
/* `stored` is the parent's state in the store, which counts where the core no longer has it. */
void core_job_depend(struct core *core, struct job *job, int64_t parent, bool on_any_end,
                     enum job_state stored);
char *core_skip_reason(int64_t parent);
/* Returns the id of the job that VERDICT_EVICT displaced, else 0. */
int64_t core_job_place(struct core *core, struct job *job, enum verdict verdict);
/* A job that could not be stored is gone without a trace, and `evicted` gets its place back. */
void core_job_submitted(struct core *core, int64_t id, int64_t evicted, bool stored);

/* Events */

/* False where the mark is no longer wanted; the payload is then still the caller's. */
bool core_job_marked(struct core *core, int64_t id, int64_t serial, void *payload);
/* Its end is stored: the core forgets it. */
void core_job_retire(struct core *core, int64_t id);
/* False where the worker has no such attempt. A `retiring` worker is retired. */
bool core_attempt_ended(struct core *core, struct worker *worker, int64_t id, int64_t attempt,
                        enum job_state state, const void *report, bool retiring);
void core_worker_note(struct worker *worker, const char *note, bool suspended);
/* News of a launched worker, which is up once it has a node. Copies the texts. */
void core_worker_placed(struct core *core, struct worker *worker, const struct place *place);
/* Frees the worker. A job that it still has never began. */
void core_worker_gone(struct core *core, struct worker *worker, const char *why);

/* Control. These return false for a job that is past such a change. */

bool core_job_cancel(struct core *core, struct job *job, bool if_queued, int64_t grace,
                     const char *reason);
bool core_job_hold(struct core *core, struct job *job, bool held);
bool core_job_move(struct core *core, struct job *job, struct pool *pool, int32_t priority);
/* Whether a running job may wait for a job of this pool. */
bool core_check_await(const struct job *waiter, const struct pool *pool, struct failure *failure);
/* A running job waits for `awaited`, and lends its place to that or to what that depends on,
 * where they share a pool. */
bool core_job_await(struct core *core, struct job *waiter, const struct job *awaited,
                    struct failure *failure);
/* Counts the clients inside a running job that wait; the loan ends with the last. */
void core_job_count_waits(struct job *waiter, int change);
/* Why it waits or what holds it up; the caller frees it. NULL where there is nothing to say. */
char *core_job_explain(const struct core *core, const struct job *job);

/* The caller frees it. */
char *worker_name(const struct worker *worker);

/* Recovery: restore pools, then jobs by rising id, their dependencies, then place them; then tell
 * what the journals say. */

/* `marked_in` is the boot of its mark, or 0. */
struct job *core_job_restore(struct core *core, struct pool *pool, int64_t id, uid_t owner,
                             int32_t priority, const struct job_plan *plan, int64_t marked_in);
void core_place_restored(struct core *core);
struct worker *core_worker_found(struct core *core, struct pool *pool, int64_t number, bool guest,
                                 void *host);
/* `launcher` is NULL for a local one. */
void core_worker_launched_by(struct core *core, struct worker *worker, const char *launcher,
                             uid_t owner);
void core_worker_began(struct core *core, struct worker *worker, int64_t id, int64_t attempt,
                       int64_t slot, const struct buffer *units, int64_t started);
void core_worker_adopted(struct core *core, struct worker *worker);
void core_recovered(struct core *core);
