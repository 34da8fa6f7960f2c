/* What the files of the library share. */
#pragma once

#include "tpool.h"

#include "bytes_json.h"
#include "failure.h"
#include "id_bits.h"

#include <limits.h>
#include <sys/queue.h>

#define FAILURE_NO_DAEMON ((enum failure_kind)TPOOL_ERROR_NO_DAEMON)

enum {
    STREAM_COUNT = 2,
};
extern const char *const stream_names[STREAM_COUNT];
extern const struct failure out_of_memory_failure;

struct method_rule;

struct tpool_future {
    int64_t id;          /* first, for it is the key in `tpool.in_flight` */
    struct tpool *tpool; /* NULL once that is closed */
    TAILQ_ENTRY(tpool_future) link;
    struct future_list *list;
    const struct method_rule *rule;
    json_t *params, *result;
    struct tpool_error *error; /* NULL with no result says that memory ran out */
    int64_t called_at;
    int descriptors[STREAM_COUNT];
    bool done;
    bool unowned;  /* freed when it is done */
    bool restores; /* the library's own call, which rebuilds the state of a connection */
    struct job_view *view;
    char method[];
};
TAILQ_HEAD(future_list, tpool_future);

struct tpool {
    char folder[PATH_MAX], socket_name[NAME_MAX + 1];
    struct failure unusable; /* why there is no folder, where its kind is set */
    char *job_mark;
    bool may_start, may_restart, is_system;
    struct tpool_error error;

    int epoll, timer, socket;
    bool awaits_room;
    int64_t connected_at;
    int64_t missing_since, retry_at; /* 0 while the daemon is not being looked for */
    bool was_connected;

    struct buffer in, out;
    size_t out_sent;
    struct buffer descriptors; /* ints that have come ahead of their lines */
    struct future_list unsent, sent, finished;
    void *in_flight;           /* a tsearch tree of `sent` */
    struct tpool_future *gate; /* nothing more is sent until this is answered */
    int64_t last_id;
    json_t *events;
    size_t events_taken;

    /* What a new connection must be told. */
    char token[33];
    struct id_bits watched;
    json_t *staged, *ties, *subscription;
    json_t *vanished; /* watched ids that the daemon no longer knew */
};

/* handle.c */
void handle_set_error(struct tpool *tpool, const struct failure *failure);
void handle_out_of_memory(struct tpool *tpool);

/* future.c */
struct tpool_future *future_new(struct tpool *tpool, const char *method, json_t *params);
/* To the end of a list, out of any that it was in. */
void future_move(struct tpool_future *future, struct future_list *list);
/* Takes over `result`. */
void future_succeed(struct tpool_future *future, json_t *result);
void future_fail(struct tpool_future *future, const struct failure *failure, int64_t job);
void future_fail_all(struct tpool *tpool, const struct failure *failure);

/* jobs.c */
void job_view_free(struct job_view *view);

/* connection.c */
/* Connects where there is a need and the time has come. */
void connection_tend(struct tpool *tpool);
void connection_lost(struct tpool *tpool);
/* Fails every call, and forgets the connection's state. */
void connection_abort(struct tpool *tpool, const struct failure *failure);
void connection_await_room(struct tpool *tpool, bool awaits);

/* autostart.c */
bool autostart_daemon(const char *folder, struct failure *failure);

/* wire.c */
void wire_send(struct tpool *tpool);
void wire_receive(struct tpool *tpool);
void wire_reset(struct tpool *tpool);

/* resume.c; false says that memory has run out. */
bool resume_prepare(struct tpool_future *future);
bool resume_is_gate(const struct tpool_future *future);
/* Answers a call that needs no daemon, if this is one. */
bool resume_answer_locally(struct tpool_future *future);
/* Takes over `result`. */
bool resume_answered(struct tpool_future *future, json_t *result);
void resume_refused(struct tpool_future *future, const struct failure *failure, int64_t job);
/* Readies the unanswered calls for another connection. */
void resume_requeue(struct tpool *tpool);
bool resume_restore(struct tpool *tpool);
bool resume_needs_connection(const struct tpool *tpool);
void resume_forget(struct tpool *tpool);
