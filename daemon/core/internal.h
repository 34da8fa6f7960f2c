/* What the core's files share. An entry point changes state, touches the pools concerned, and ends
 * with core_settle. */
#pragma once

#include "core.h"

/* core.c */
void pool_touch(struct core *core, struct pool *pool);
void core_settle(struct core *core);

/* job.c */
struct job *job_new(struct core *core, struct pool *pool, int64_t id, uid_t owner, int32_t priority,
                    const struct job_plan *plan);
/* Frees what it owns. */
void job_clear(struct job *job);
struct job_extra *job_extra(struct job *job);
struct job_run *job_run(struct job *job);
void job_drop_run(struct core *core, struct job *job);
/* The one setter of a job's phase; `in_front` is for a queued job that had its turn already. */
void job_enter(struct core *core, struct job *job, enum job_phase phase, bool in_front);
/* Of a job that has a run. The cancel of one job is not stored, but that of its whole pool is. */
bool job_is_cancelled(const struct job *job);
bool job_must_wait(const struct core *core, const struct job *job);
/* To the waiting list or the queue, whichever is right now. */
void job_line_up(struct core *core, struct job *job, bool in_front);
/* Queues the jobs that only draining has kept waiting, and that it no longer does. */
void jobs_queue_kept(struct core *core);
/* Ends it, and skips all that needed it to succeed. */
void job_finish(struct core *core, struct job *job, enum job_state outcome, const char *reason,
                const void *report);
/* The same, but for its dependents. */
void job_finish_alone(struct core *core, struct job *job, enum job_state outcome,
                      const char *reason, const void *report);
/* Retries, repeats or finishes it. */
void job_attempt_over(struct core *core, struct job *job, enum job_state state, const char *reason,
                      const void *report);

/* user.c */
uint16_t user_place(struct core *core, uid_t uid);
/* NULL where the user has nothing in the pool. */
const struct share *share_find(const struct core *core, const struct pool *pool, uid_t uid);
/* Call when a job comes into a pool. */
void share_open(const struct job *job);
/* Counts a job in among those that hold a worker, or out. */
void user_count_busy(struct core *core, const struct job *job, int change);
bool user_may_start(const struct core *core, const struct job *job);
/* The order of a pool's queue. */
bool job_ranks_before(const struct job *a, const struct job *b);
/* The order in which jobs of all pools get resources. */
bool job_claims_before(const struct core *core, const struct job *a, const struct job *b);

/* job_slab.c */
struct job *job_slab_take(struct core *core);
void job_slab_return(struct core *core, struct job *job);
void job_slabs_free(struct core *core);

/* dependency.c */
void dependents_release(struct core *core, struct job *parent);
/* Skips a job whose parent was known not to have succeeded; false where it has none. */
bool dependency_skip_if_doomed(struct core *core, struct job *job);

/* queue.c */
void queue_add(struct job *job, bool in_front);
void queue_remove(struct job *job);
struct job *lane_first(const struct lane *lane);
/* The next in the job's lane. */
struct job *queue_next(const struct job *job);
/* A user's oldest of the lowest priority. */
struct job *queue_least_urgent(const struct pool *pool, uint16_t user);
/* How many are ahead of it, counted up to `most`. */
int64_t queue_ahead_of(const struct job *job, int64_t most);
void queue_free(struct pool *pool);

/* resource.c */
struct shortage {
    const struct resource *resource; /* NULL where it is no longer defined */
    char name[72];
    int64_t count;
    int64_t reserved_by;
};
const struct buffer *job_needs(const struct job *job);
/* `shortage` may be NULL. */
bool resources_available(const struct core *core, const struct job *job, struct shortage *shortage);
void resources_take(struct core *core, struct job *job);
/* Accounts for the job's `units`, or gives them back. */
void resources_account(struct core *core, const struct job *job, bool held);
bool resources_held_by(const struct job *job, const char *name);
void resources_set_starved(struct core *core, struct job *job, bool starved);
void resources_touch_queues(struct core *core);
void resources_free(struct core *core);

/* mark.c */
void mark_ask(struct core *core, struct job *job);
/* With `stored_anyway`, a save or finish that follows clears it in the store. */
void mark_withdraw(struct core *core, struct job *job, bool stored_anyway);
void mark_use(struct job *job);
void marks_ask_ahead(struct core *core, struct pool *pool);
void marks_withdraw_spare(struct core *core, struct pool *pool, int64_t older_than);
void marks_expire(struct core *core, struct timer *timer);

/* offer.c */
/* False where a worker has taken the job, which is then no longer queued. */
bool offer_recall(struct core *core, struct job *job);
void offers_recall(struct core *core, struct pool *pool);
/* Recalls those that no longer hold. */
void offers_review(struct core *core, struct pool *pool);
void offers_make(struct core *core, struct pool *pool);
/* As the worker's job ends: the one that it has taken, or NULL. */
struct job *offer_close(struct core *core, struct worker *worker);
void offer_begin(struct core *core, struct job *job, struct worker *worker, int64_t slot);

/* worker.c */
struct worker *worker_new(struct core *core, struct pool *pool, int64_t number, bool guest);
/* Starts the process of a new worker, or frees it. */
bool worker_start(struct core *core, struct worker *worker);
/* NULL where none can be started now. */
struct worker *worker_spawn(struct core *core, struct pool *pool, bool guest);
void worker_retire(struct core *core, struct worker *worker);
void worker_free(struct core *core, struct worker *worker);
/* It has no job: it idles, or leaves if it is not wanted. */
void worker_rest(struct core *core, struct worker *worker);
void worker_bind(struct worker *worker, struct job *job, int64_t slot);
/* Takes the job from its worker, which is left to the caller, and gives back what the job held. */
struct worker *worker_unbind(struct core *core, struct job *job);

/* dispatch.c */
bool dispatch_is_open(const struct core *core, const struct pool *pool);
bool dispatch_may_grow(const struct pool *pool);
/* `only` may be NULL. */
struct job *dispatch_next_runnable(struct core *core, struct pool *pool, bool guest,
                                   const struct tenant *only);
void dispatch_assign(struct core *core, struct job *job, struct worker *worker);
void dispatch_note_start(struct core *core, struct job *job);
void dispatch_start(struct core *core, struct job *job);
void dispatch_pool(struct core *core, struct pool *pool);

/* launch.c */
/* `tenant` may be NULL. */
bool launch_check_job(const struct pool *pool, const struct tenant *tenant,
                      const struct job_plan *plan, struct failure *failure);
void launch_dispatch(struct core *core, struct pool *pool);

/* tenant.c */
struct tenant *tenant_find(const struct core *core, const struct pool *pool, uid_t uid);
struct tenant *tenant_open(const struct core *core, struct pool *pool, uid_t uid);
/* A pending worker, or NULL where none can be launched now. */
struct worker *tenant_spawn(struct core *core, struct tenant *tenant, bool guest);
void tenant_forget_worker(struct worker *worker);
void tenant_launch_failed(struct core *core, const struct worker *worker, const char *why);
void tenant_launch_succeeded(struct core *core, const struct worker *worker);
/* Why a queued job waits, where that is up to the launcher; else NULL. */
char *tenant_explain_wait(const struct core *core, const struct job *job);
void tenants_forgive(struct core *core, struct pool *pool);
/* Before the pool's settings take on this launcher, which may be NULL. */
void tenants_change_launcher(struct core *core, struct pool *pool, const char *launcher);
void tenants_free(struct core *core, struct pool *pool);

/* pool.c */
/* `unstarted` may be NULL. */
void pool_cancel_jobs(struct core *core, struct pool *pool, bool periodic_only, const char *reason,
                      struct id_set *unstarted);
void pool_set_paused(struct core *core, struct pool *pool, bool paused);
void pool_check_drained(struct core *core, struct pool *pool);
void pool_free(struct core *core, struct pool *pool);

/* loan.c */
void loans_lend(struct core *core, struct pool *pool);
bool loans_have_waiter(const struct core *core);
void loan_end(struct job *lender);

/* recovery.c */
void recovery_resolve_doubts(struct core *core, struct pool *pool);
