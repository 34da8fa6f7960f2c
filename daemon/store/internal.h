#pragma once

#include "sql.h"
#include "store.h"

STAILQ_HEAD(task_list, store_task);

/* schema.c: brings a store up to date, and refuses one that is not ours to write. */
bool schema_check(struct db *db, struct failure *failure);
bool schema_is_current(struct db *db);
void schema_migrate(struct db *db);

/* damage.c: the first before SQLite opens the store, the second before anything is written. */
bool damage_check_files(struct failure *failure);
bool damage_check_pages(struct db *db, struct failure *failure);

/* environment.c */
int64_t environment_store(struct db *db, struct environment *environment);
struct environment *environment_load(struct db *db, int64_t id);
void environment_delete_if_unused(struct db *db, int64_t id);
void environments_forget(struct db *db);

/* job_read.c: NULL, which reads as 0, is an unfinished job. */
enum job_state job_state_from(int64_t stored);

/* job_delete.c */
void attempts_delete(struct db *db, struct id_range jobs, int64_t up_to);
/* The caller tallies them. */
void jobs_delete(struct db *db, struct id_range jobs);

/* tally.c: finished jobs by pool, and jobs by environment. An unused environment is deleted. */
void tally_total(struct db *db, const char *pool, enum job_state state, int64_t owner,
                 int64_t change);
void tally_uses(struct db *db, int64_t environment, int64_t change);
/* Before a commit, or a look at either count. It leaves nothing behind for a rollback to undo. */
void tallies_write(struct db *db);

/* space.c */
enum reserve_size {
    RESERVE_NONE,
    RESERVE_FOR_DELETES = 8 << 20,
    RESERVE_WHOLE = 16 << 20,
};

void space_set_up(struct db *db);
/* The first only ever grows the reserve, and the second only shrinks it. */
bool space_reserve(struct db *db, enum reserve_size size, struct failure *failure);
void space_release(struct db *db, enum reserve_size kept);
/* Before a commit. A checkpoint then needs no new space, so the log can always start over. */
void space_allocate_pages(struct db *db);
/* Give free pages back to the disk: some within a transaction, and the rest after its commit. */
void space_begin_shrinking(struct db *db);
void space_finish_shrinking(struct db *db);

/* commit.c */
/* Moves what is committed or refused to `done`. The rest stays, and `failure` says why. */
void commit_writes(struct db *db, struct task_list *writes, struct task_list *done,
                   struct failure *failure);
void task_fail(struct store_task *task, const struct failure *failure);
