#pragma once

#include "sql.h"
#include "store.h"

STAILQ_HEAD(task_list, store_task);

/* schema.c: brings a store up to date, and refuses one that is not ours to write. */
bool schema_check(struct db *db, struct failure *failure);
void schema_migrate(struct db *db);

/* environment.c */
int64_t environment_store(struct db *db, struct environment *environment);
struct environment *environment_load(struct db *db, int64_t id);
void environment_delete_if_unused(struct db *db, int64_t id);
void environments_forget(struct db *db);

/* job_read.c: NULL, which reads as 0, is an unfinished job. */
enum job_state job_state_from(int64_t stored);

/* job_delete.c */
void attempts_delete(struct db *db, int64_t job, int64_t up_to);
void job_delete(struct db *db, int64_t id, int64_t environment);
void totals_add(struct db *db, const char *pool, enum job_state state, int64_t change);

/* commit.c */
/* Moves what is committed or refused to `done`. The rest stays, and `failure` says why. */
void commit_writes(struct db *db, struct task_list *writes, struct task_list *done,
                   struct failure *failure);
void task_fail(struct store_task *task, const struct failure *failure);
