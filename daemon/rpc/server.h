/* The state that the files of rpc/ share. */
#pragma once

#include "inbox.h"
#include "outbox.h"
#include "peer.h"
#include "rpc.h"

#include <jansson.h>

TAILQ_HEAD(call_list, call);
TAILQ_HEAD(submission_list, submission);

struct connection {
    struct rpc *rpc;
    TAILQ_ENTRY(connection) link, turn_link;
    uv_poll_t poll;
    int socket, polled_events;
    struct peer peer;
    bool wants_turn;
    bool must_yield; /* it has had a long turn, so the others are heard first */

    struct inbox inbox;
    struct outbox outbox;
    bool peer_gone; /* it reads no more, so nothing waits on its behalf */

    struct call_list parked, ready;
    size_t busy_calls, busy_bytes, waiting_calls, waiting_bytes, subscriptions;
    _Atomic size_t fetched_bytes; /* of jobs that the store has read, and that are not yet told */

    struct submission_list submissions;
    struct batch *staged;
    int64_t batch_calls; /* those of job.submit_many so far */
    int64_t may_follow;  /* the number of the one after the last that had all its jobs stored */
    size_t unstored_submissions;
    int64_t caller_runs; /* the job that its next submit waits for */
    struct completions *completions;
    struct id_set wanted; /* the jobs that it has watched or read */
    size_t wanted_when_joined;
    bool wanted_is_sorted;
    int64_t caller; /* the job that the client runs in */
    bool is_lending;
    struct buffer tied_pools; /* a strlist */
};

struct rpc {
    struct rpc_setup setup;
    struct core *core;
    int64_t started;
    uv_poll_t listener_poll;
    uv_idle_t after_yield;
    int listener, spare_file;
    TAILQ_HEAD(, connection) connections, turns;
    size_t connection_count, inbox_bytes;
    LIST_HEAD(, usage) usages;
    struct id_map waiters;
    struct submission_list stalled;
    bool is_looking_up;
    LIST_HEAD(, subscriber) subscribers;
    LIST_HEAD(, pool_call) pool_waiters;
    LIST_HEAD(, shutdown_call) shutdowns;
};

/* call.c */
void rpc_read_clocks(struct rpc *rpc);

/* connection.c */
/* Takes the peer over. */
void connection_open(struct rpc *rpc, int socket, struct peer *peer);
void connection_want_turn(struct connection *connection);
void connections_turn(struct rpc *rpc);
void connection_want_job(struct connection *connection, int64_t job);
/* The running job that the client is in, or NULL. */
struct job *connection_caller(const struct connection *connection);
/* The client waits for an unfinished job, perhaps from inside another. */
bool connection_awaits(struct connection *connection, const struct job *job,
                       struct failure *failure);

/* methods/pool.c */
void pools_untie(struct connection *connection);
void pool_waiters_wake(struct rpc *rpc, const struct pool *pool, bool removed);

/* methods/daemon.c */
void shutdowns_answer(struct rpc *rpc);
