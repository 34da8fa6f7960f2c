/* Group commit, and what gives way when the disk is full. A full disk fails updates and deletes
 * too, so a file holds space in reserve: it is given up to record results, cancels and cleans, and
 * no job is added until it is back. */
#include "internal.h"

#include "layout.h"
#include "strlist.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    RESERVE_BYTES = 16 << 20,
};

void task_fail(struct store_task *task, const struct failure *failure)
{
    task->failure = (struct failure *)xmemdup(failure, sizeof *failure);
}

static bool reserve_restore(struct db *db, struct failure *failure)
{
    if (db->has_reserve)
        return true;
    int file = open(LAYOUT_RESERVE, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    int error = file < 0 ? errno : posix_fallocate(file, 0, RESERVE_BYTES);
    if (file >= 0)
        close(file);
    db->has_reserve = error == 0;
    if (error)
        unlink(LAYOUT_RESERVE);
    return !error || fail(failure, FAILURE_NOT_STORED, "%s",
                          error == ENOSPC ? "the disk is full" : strerror(error));
}

static void reserve_release(struct db *db)
{
    unlink(LAYOUT_RESERVE);
    db->has_reserve = false;
    /* The log can then start over in space that it already has. */
    sqlite3_wal_checkpoint(db->sqlite, NULL);
}

static void tidy_up(struct db *db)
{
    STRLIST_FOREACH(path, &db->doomed_files)
        unlink(path);
    if (db->has_shrunk)
        sqlite3_wal_checkpoint(db->sqlite, NULL);
}

static bool try_commit(struct db *db, struct task_list *writes, struct failure *failure)
{
    buffer_free(&db->doomed_files);
    db->has_shrunk = false;
    SQL_RUN(db, "BEGIN");
    struct store_task *task;
    STAILQ_FOREACH(task, writes, link)
    if (task->run && !db->failed)
        task->run(db, task);
    SQL_RUN(db, "COMMIT");
    if (db_check(db, failure)) {
        tidy_up(db);
        return true;
    }
    if (!sqlite3_get_autocommit(db->sqlite))
        sqlite3_exec(db->sqlite, "ROLLBACK", NULL, NULL, NULL);
    environments_forget(db);
    return false;
}

static bool has_kind(const struct task_list *tasks, enum store_kind kind)
{
    const struct store_task *task;
    STAILQ_FOREACH(task, tasks, link)
    if (task->kind == kind)
        return true;
    return false;
}

static void move_kind(struct task_list *from, enum store_kind kind, struct task_list *to)
{
    struct task_list all = STAILQ_HEAD_INITIALIZER(all);
    STAILQ_CONCAT(&all, from);
    for (struct store_task *task; (task = STAILQ_FIRST(&all));) {
        STAILQ_REMOVE_HEAD(&all, link);
        struct task_list *list = task->kind == kind ? to : from;
        STAILQ_INSERT_TAIL(list, task, link);
    }
}

static void refuse(struct task_list *tasks, enum store_kind kind, struct task_list *done,
                   const struct failure *failure)
{
    struct task_list refused = STAILQ_HEAD_INITIALIZER(refused);
    move_kind(tasks, kind, &refused);
    struct store_task *task;
    STAILQ_FOREACH(task, &refused, link)
    task_fail(task, failure);
    STAILQ_CONCAT(done, &refused);
}

/* Deletes touch only finished jobs, so they may go ahead of changes that are held up. */
static void commit_deletes_alone(struct db *db, struct task_list *writes, struct task_list *done)
{
    struct failure failure;
    struct task_list deletes = STAILQ_HEAD_INITIALIZER(deletes);
    move_kind(writes, STORE_DELETE, &deletes);
    if (!STAILQ_EMPTY(&deletes) && !try_commit(db, &deletes, &failure))
        refuse(&deletes, STORE_DELETE, done, &failure);
    STAILQ_CONCAT(done, &deletes);
}

void commit_writes(struct db *db, struct task_list *writes, struct task_list *done,
                   struct failure *failure)
{
    if (has_kind(writes, STORE_ADD) && !reserve_restore(db, failure))
        refuse(writes, STORE_ADD, done, failure);
    if (!try_commit(db, writes, failure)) {
        refuse(writes, STORE_ADD, done, failure);
        reserve_release(db);
        if (!try_commit(db, writes, failure)) {
            commit_deletes_alone(db, writes, done);
            return;
        }
    }
    STAILQ_CONCAT(done, writes);
}
