/* A batch from its call to its ids: wait for the connection's earlier submits, look up what only
 * the store knows, be admitted or wait for room, be stored, answer. */
#pragma once

#include "batch.h"
#include "call.h"

struct submit_options {
    uint64_t given;
    char *token;
    int64_t sequence;
    bool fresh, watch;
};

extern const struct field_table submit_options_table;

enum submission_kind {
    SUBMIT_ONE,
    SUBMIT_ALL,
    SUBMIT_PREFIX,
    SUBMIT_RETRY, /* were accepted once, and so need no room */
};

struct submission {
    struct call *call;
    struct submit_options options;
    enum submission_kind kind;
    struct batch *batch;
    int64_t number; /* among its connection's calls of job.submit_many, or 0 */
    bool follows;

    TAILQ_ENTRY(submission) link, stalled_link;
    bool is_in_line, is_stalled, was_rejected;
    char *full_pool; /* the one that it waits for room in */
    int64_t room_needed;
    char *receipt;
    long unknown_parent_of; /* an index, where the look-up set `unknown_parent` */
    int64_t unknown_parent;
    bool parent_is_foreign;
    size_t admitted; /* entries, from the first */
    json_t *result;
    struct store_task task;
};

static inline uid_t submission_uid(const struct submission *submission)
{
    return submission->call->connection->peer.uid;
}

/* Takes the batch over, and ends the call in time. */
void submission_start(struct submission *self, struct call *call, enum submission_kind kind,
                      struct batch *batch);
void submission_release(struct submission *self);
void submissions_turn(struct rpc *rpc);

/* submission_admit.c */
enum admission {
    ADMISSION_REFUSED,
    ADMISSION_WAITS,
    ADMISSION_GRANTED,
};

struct admission_plan {
    enum verdict verdict;
    long culprit;
    struct failure failure;
};

/* Decides, and sets `admitted`, or `full_pool` and `room_needed`. */
enum admission submission_decide(struct submission *self, struct admission_plan *plan);
/* Hands the jobs to the core, and sets `result`. */
void submission_place(struct submission *self, enum verdict verdict);
