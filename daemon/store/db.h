/* What can be done to the database: by a store task, or before the first store_flush.
 *
 * An error sticks to the handle, as with stdio, and fails the task. */
#pragma once

#include "attempt.h"
#include "job_spec.h"
#include "selector.h"

#include <stdatomic.h>
#include <sys/types.h>

#define ANY_USER ((uid_t)-1)

struct db;

struct db_instance {
    char boot_id[40];
    char id[17];
    int64_t boot; /* counts the boots in which the instance has run */
    int64_t next_job;
};

/* In the working directory. `take_over` accepts unfinished jobs that another host left. */
struct db *db_open(bool take_over, struct db_instance *instance, struct failure *failure);
void db_close(struct db *db);
/* Adds the indexes that only a daemon of many users needs. */
void db_share(struct db *db);
/* Reports and clears the error. */
bool db_check(struct db *db, struct failure *failure);

/* Whom a job runs as, and with what variables. Environments are large and mostly equal, so one
 * user's are shared: in memory, and on disk. */
struct environment {
    atomic_int users;
    int64_t id; /* in the store, where it was read from there */
    uid_t owner;
    char *identity; /* as identity.h writes it */
    struct buffer entries;
};

/* Takes the strlist over. */
struct environment *environment_new(uid_t owner, const char *identity, struct buffer *entries);
struct environment *environment_share(struct environment *environment);
void environment_release(struct environment *environment);

/* Writing jobs */

struct dependency {
    int64_t parent;
    bool on_any_end;
};

/* What the core needs of an unfinished job. */
struct pending_job {
    int64_t id, priority;
    char *pool;
    struct buffer plan; /* a packed job_plan, or empty */
    int64_t marked_in;
    uid_t owner;
};

struct new_job {
    struct pending_job pending;
    struct buffer spec; /* a packed job_spec, without env, pool and priority */
    struct environment *environment;
    char *name, *key;
    struct dependency *dependencies;
    size_t dependency_count;
    int64_t submitted, retry_of;
    bool forget;
};

struct ended_attempt {
    int64_t number;       /* 0 where there is none */
    struct buffer report; /* a packed attempt */
    struct buffer output[STREAM_COUNT];
    bool has_files;
};

struct job_end {
    int64_t id, time;
    enum job_state state;
    char *reason;
};

/* What a worker needs to run a job. */
struct job_payload {
    struct buffer spec;
    struct environment *environment;
};

void db_job_insert(struct db *db, const struct new_job *job);
/* NULL where there is no such job. */
struct job_payload *db_job_mark(struct db *db, int64_t id);
void job_payload_free(struct job_payload *payload);
void db_job_unmark(struct db *db, int64_t id);
void db_job_save(struct db *db, const struct pending_job *job, const struct ended_attempt *attempt);
void db_job_finish(struct db *db, const struct job_end *end, const struct ended_attempt *attempt);
/* Deletes those of the jobs that are finished; their files go after the commit. */
void db_jobs_delete(struct db *db, const struct id_set *ids);

/* Reading jobs */

enum read_parts {
    READ_OUTPUT = 1, /* small output */
    READ_ENVIRONMENT = 2,
    READ_DEPENDENCIES = 4, /* into the spec's `after` and `after_any` */
    READ_BRIEF = 8,        /* no spec where it succeeded */
    READ_ONE_ATTEMPT = 16, /* to be shown as that attempt ended */
};

struct job_record {
    int64_t id;
    uid_t owner;
    bool exists, forgotten, has_report;
    enum job_state state; /* JOB_QUEUED for any that is unfinished */
    struct job_spec spec;
    struct environment *environment;
    char *reason;
    int64_t submitted, ended, attempts, retry_of, retried_by;
    int64_t attempt; /* the one that `report` and `output` are of */
    struct attempt report;
    struct buffer output[STREAM_COUNT];
    size_t bytes; /* roughly what it holds */
};

/* `attempt` 0 is the last that ended. */
void db_job_read(struct db *db, int64_t id, int64_t attempt, enum read_parts parts,
                 struct job_record *record);
void job_record_free(struct job_record *record);
/* False where there is no such job. */
bool db_job_state(struct db *db, int64_t id, enum job_state *state, uid_t *owner);
/* 0 where there is none. */
int64_t db_job_by_key(struct db *db, uid_t owner, const char *key);
int64_t db_last_job(struct db *db, uid_t owner);
/* The newest job in the chain of retries that starts at `id`. */
int64_t db_latest_retry(struct db *db, int64_t id);
/* Adds the jobs that were skipped for this one and have not been retried. */
void db_skipped_dependents(struct db *db, int64_t id, struct id_set *ids);

struct scanned_job {
    int64_t id, ended;
    enum job_state state; /* as in job_record */
    bool matches;         /* the selector's name and pool */
    bool forgotten, retried;
    uid_t owner;
};

/* Looks at up to `most` jobs from `first` to `last`, and returns how many there were. */
size_t db_jobs_scan(struct db *db, const struct selector *selector, int64_t first, int64_t last,
                    struct scanned_job *jobs, size_t most);
/* Finished jobs by the time of their end, the latest or the earliest first. Only the latest are
 * narrowed by `pool`, which may be NULL. */
size_t db_jobs_by_end(struct db *db, const char *pool, uid_t owner, bool latest,
                      struct scanned_job *jobs, size_t most);
/* What is passed to these visitors is borrowed. */
void db_pending_each(struct db *db, void (*visit)(void *context, const struct pending_job *job),
                     void *context);
/* The dependencies of unfinished jobs; a parent that is no longer stored reads as succeeded. */
void db_dependencies_each(struct db *db,
                          void (*visit)(void *context, int64_t job, struct dependency dependency,
                                        enum job_state state),
                          void *context);

struct output_piece {
    struct buffer data;
    int64_t size;
    int file; /* open in place of `data`, or -1 */
};

/* Of the record's attempt if it has a report, else of `attempt`, which may be running. */
void db_output_read(struct db *db, const struct job_record *record, int64_t attempt,
                    enum stream stream, int64_t offset, bool may_open, struct output_piece *piece);

/* Receipts: the result of a submit, for a client that asks again. */

void db_receipt_insert(struct db *db, uid_t owner, const char *token, int64_t sequence, int64_t now,
                       const char *result);
/* The caller frees it; NULL where there is none. */
char *db_receipt_find(struct db *db, uid_t owner, const char *token, int64_t sequence);

/* Pools */

struct stored_pool {
    char *name, *tie;
    struct buffer settings; /* packed, as given */
    int64_t state, origin;
    bool paused;
};

struct pool_total {
    char *pool;
    enum job_state state;
    int64_t count;
};

void db_pool_save(struct db *db, const struct stored_pool *pool);
/* With `keep_settings` they stay for as long as the pool has jobs, so that a retry can bring it
 * back. */
void db_pool_remove(struct db *db, const char *name, bool keep_settings);
void db_pools_each(struct db *db, void (*visit)(void *context, const struct stored_pool *pool),
                   void *context);
/* Appends the kept settings of a removed pool. */
bool db_removed_pool(struct db *db, const char *name, struct buffer *settings);
/* Finished jobs by pool and state. `pool` may be NULL. */
void db_totals_each(struct db *db, const char *pool,
                    void (*visit)(void *context, const struct pool_total *total), void *context);
/* The most finished jobs that any one user has. Sets `owner` where there are any. */
int64_t db_most_finished(struct db *db, uid_t *owner);
