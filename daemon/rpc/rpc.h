/* The socket's side of the daemon: connections, and the methods of docs/protocol.md. */
#pragma once

#include "core.h"
#include "store.h"

/* What methods need that is neither the core's nor the store's. Jobs passed here are running. */
struct rpc_host {
    void (*watch_output)(const struct job *job, const int64_t seen[STREAM_COUNT]);
    void (*input)(const struct job *job, int64_t offset, const struct buffer *data, bool end);
    void (*signal)(const struct job *job, int signal);
    void (*suspend)(const struct job *job, bool suspended);
    int (*worker_pid)(const struct worker *worker);
    void (*rejected)(void *context, const struct pool *pool, const struct new_job *job,
                     const char *reason);
    /* Makes the pools anew that must always be there. */
    void (*pool_removed)(void *context);
    bool (*reload)(void *context, struct failure *failure);
    const char *(*config_path)(void *context);
};

struct rpc_setup {
    uv_loop_t *loop;
    struct core *core;
    struct store *store;
    const char *directory, *instance_id;
    const struct rpc_host *host;
    void *context;
};

struct rpc;

struct rpc *rpc_new(const struct rpc_setup *setup);
/* Takes the listening socket over. */
void rpc_listen(struct rpc *rpc, int listener);
/* Listens on a copy of `fresh` instead, under the old descriptor's number. */
void rpc_replace_listener(struct rpc *rpc, int fresh);
/* Sends every client an error that belongs to no call, and so ends all of its calls. */
void rpc_fail_all(struct rpc *rpc, const struct failure *failure);
/* Tells the clients that wait on a listener why no daemon will serve them. */
void rpc_refuse_waiting(int listener, const struct failure *failure);
/* Goes on with calls that can, and sends what is ready. Call before the loop sleeps. */
void rpc_turn(struct rpc *rpc);
/* Whether no client is in the middle of fetching results. */
bool rpc_is_quiet(const struct rpc *rpc);
/* Answers daemon.shutdown where the daemon has `drained`, and sends what it can. */
void rpc_leave(struct rpc *rpc, bool drained);
/* Whether a client that is still connected watches the job or reads its output. */
bool rpc_is_wanted(struct rpc *rpc, int64_t job);

struct job_news {
    enum {
        NEWS_PROGRESS, /* it started, printed, was suspended, or an attempt is stored */
        NEWS_INPUT_TAKEN,
        NEWS_ENDED, /* for good; that is stored, and the core has forgotten it */
    } kind;
    int64_t input_offset;
    bool input_closed;
};

struct job_event {
    int64_t id, attempt;
    const char *pool, *worker, *reason;
    enum job_state state;
    const struct buffer *report; /* a packed attempt, or NULL */
};

/* None of these three calls into the core. */
void rpc_tell_waiters(struct rpc *rpc, int64_t job, struct job_news news);
void rpc_publish_job(struct rpc *rpc, const struct job_event *job);
void rpc_pool_changed(struct rpc *rpc, const struct pool *pool, bool removed);
bool rpc_is_awaited(const struct rpc *rpc, int64_t job);
bool rpc_has_subscribers(const struct rpc *rpc);
