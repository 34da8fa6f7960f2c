/* The wiring: it carries the core's effects to the store, the workers and the clients, and their
 * events back. */
#pragma once

#include "config.h"
#include "delegation.h"
#include "home.h"
#include "rpc.h"
#include "service.h"
#include "workers.h"

struct alarm {
    uv_poll_t poll;
    int file;
    int64_t when;
};

struct daemon {
    uv_loop_t *loop;
    struct home home;
    struct service service;
    struct delegation delegation;
    struct db_instance instance;
    struct config config;
    int64_t cpus;
    bool has_config_file;

    struct core *core;
    struct store *store;
    struct workers *workers;
    struct rpc *rpc;
    struct retention *retention;

    uv_prepare_t turn;
    uv_signal_t signals[3];
    struct alarm alarms[CLOCK_COUNT];
    uv_timer_t adoption_timer, linger_timer;
    int64_t unsettled_workers;
};

PRINTF_LIKE(1) void daemon_log(const char *format, ...);
/* Before each call into the core. */
void daemon_read_clocks(struct daemon *daemon);
/* Calls `done` once all that has been changed so far is synced. */
void daemon_after_sync(struct daemon *daemon, void (*done)(void *context), void *context);

/* loop.c */
bool loop_set_up(struct daemon *daemon, struct failure *failure);
/* Serving starts once every earlier worker has answered or gone, or has had its time to. */
void loop_worker_settled(struct daemon *daemon);
_Noreturn void loop_run(struct daemon *daemon);
/* Leaves, and tells the clients why they are not to wait for another daemon. */
_Noreturn void loop_abandon(struct daemon *daemon, const struct failure *why);

/* home_watch.c: makes anew what is deleted in the folder, and leaves when that is the store. */
void home_watch_start(struct daemon *daemon);

/* restore.c */
bool restore_state(struct daemon *daemon, struct db *db, struct failure *failure);

/* configure.c */
bool configure_load(struct daemon *daemon, struct failure *failure);
void configure_apply(struct daemon *daemon);
void configure_missing_pool(struct daemon *daemon, const char *name);
void configure_missing_pools(void *context);
bool configure_reload(void *context, struct failure *failure);
const char *configure_path(void *context);

/* job_effects.c */
extern const struct worker_result lost_with_the_machine;
void effect_mark(void *daemon, const struct job *job);
void effect_unmark(void *daemon, const struct job *job);
void effect_drop_payload(void *payload);
void effect_save(void *daemon, const struct job *job, const void *report);
void effect_finish(void *daemon, const struct job *job, const char *reason, const void *report);
void effect_announce(void *context, const struct job *job);

/* pool_effects.c */
void effect_save_pool(void *daemon, const struct pool *pool);
void effect_tidy(void *daemon, const struct pool *pool);
void effect_remove_pool(void *daemon, const struct pool *pool);
void effect_rejected(void *daemon, const struct pool *pool, const struct new_job *job,
                     const char *reason);

/* worker_effects.c */
extern const struct worker_events daemon_worker_events;
void *effect_spawn(void *context, struct worker *worker, struct failure *failure);
void effect_start(void *daemon, const struct job *job);
bool effect_offer(void *daemon, const struct worker *worker, const struct job *job);
bool effect_recall(void *daemon, const struct worker *worker);
void effect_cancel(void *daemon, const struct job *job);
void effect_retire(void *daemon, struct worker *worker);
void effect_watch_output(const struct job *job, const int64_t seen[STREAM_COUNT]);
void effect_input(const struct job *job, int64_t offset, const struct buffer *data, bool end);
void effect_signal(const struct job *job, int signal);
void effect_suspend(const struct job *job, bool suspended);
int effect_worker_pid(const struct worker *worker);

/* retention.c: deletes what the config says has been kept long enough. */
void retention_check_soon(struct daemon *daemon);
