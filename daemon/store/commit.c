/* Group commit, and what gives way when the disk is full: first new jobs, then the reserve. No job
 * is added until that is whole again. */
#include "internal.h"

#include "strlist.h"

#include <unistd.h>

void task_fail(struct store_task *task, const struct failure *failure)
{
    task->failure = (struct failure *)xmemdup(failure, sizeof *failure);
}

static void tidy_up(struct db *db)
{
    STRLIST_FOREACH(path, &db->doomed_files)
        unlink(path);
    if (db->has_shrunk)
        space_finish_shrinking(db);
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
    tallies_write(db);
    space_allocate_pages(db);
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
    if (STAILQ_EMPTY(&deletes))
        return;
    space_release(db, RESERVE_NONE);
    if (!try_commit(db, &deletes, &failure))
        refuse(&deletes, STORE_DELETE, done, &failure);
    space_reserve(db, RESERVE_FOR_DELETES, &failure);
    STAILQ_CONCAT(done, &deletes);
}

static bool commit_in_less_room(struct db *db, struct task_list *writes, struct failure *failure)
{
    /* The log can then start over in space that it already has. */
    sqlite3_wal_checkpoint(db->sqlite, NULL);
    if (try_commit(db, writes, failure))
        return true;
    space_release(db, RESERVE_FOR_DELETES);
    return try_commit(db, writes, failure);
}

void commit_writes(struct db *db, struct task_list *writes, struct task_list *done,
                   struct failure *failure)
{
    if (has_kind(writes, STORE_ADD) && !space_reserve(db, RESERVE_WHOLE, failure))
        refuse(writes, STORE_ADD, done, failure);
    if (!try_commit(db, writes, failure)) {
        refuse(writes, STORE_ADD, done, failure);
        if (!commit_in_less_room(db, writes, failure)) {
            commit_deletes_alone(db, writes, done);
            return;
        }
    }
    STAILQ_CONCAT(done, writes);
}
