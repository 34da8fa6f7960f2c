#include "internal.h"

#include "layout.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

static bool differs(const char *stored, const char *own)
{
    return !stored || strcmp(stored, own) != 0;
}

/* A host that was renamed is still in the same boot, or has nothing running. */
static bool read_instance(struct db *db, bool take_over, struct db_instance *instance,
                          struct failure *failure)
{
    struct utsname system;
    uname(&system);
    if (!layout_boot_id(instance->boot_id, failure))
        return false;
    SQL_ROWS *row = SQL_QUERY(db, "SELECT id, host, boot_id, boot, max(next_job, (SELECT "
                                  "coalesce(max(id), 0) + 1 FROM jobs)),"
                                  " EXISTS (SELECT 1 FROM pending) FROM instance");
    if (!sql_next(db, row) || !sql_column_text(row, 0))
        return db_check(db, failure) &&
               fail(failure, FAILURE_NOT_STORED,
                    LAYOUT_STORE " is damaged (it has no instance record)");
    bool new_host = differs(sql_column_text(row, 1), system.nodename),
         new_boot = differs(sql_column_text(row, 2), instance->boot_id);
    if (new_host && new_boot && sqlite3_column_int(row, 5) && !take_over)
        return fail(failure, FAILURE_CONFLICT,
                    "it has unfinished jobs of the host '%s'. Use tpctl there, set TPOOL_DIR to a "
                    "folder for this host, or, if nothing runs there any more, start 'tpoold "
                    "--detach --take-over' here",
                    sql_column_text(row, 1));
    snprintf(instance->id, sizeof instance->id, "%s", sql_column_text(row, 0));
    instance->boot = db->boot = sqlite3_column_int64(row, 3) + new_boot;
    instance->next_job = sqlite3_column_int64(row, 4);
    return db_check(db, failure);
}

struct claim_task {
    struct store_task task;
    const char *boot_id;
};

static void claim(struct db *db, struct store_task *task)
{
    struct utsname system;
    uname(&system);
    SQL_RUN(db,
            "UPDATE instance SET host = ?1, boot_id = ?2, boot = ?3"
            " WHERE host IS NOT ?1 OR boot_id IS NOT ?2",
            sql_text(system.nodename), sql_text(((struct claim_task *)task)->boot_id),
            sql_number(db->boot));
}

static void claimed(struct store_task *task, const struct failure *failure)
{
    free(task);
}

void store_claim(struct store *store, const struct db_instance *instance)
{
    struct claim_task *self = xmalloc(sizeof *self);
    *self = (struct claim_task){{STORE_CHANGE, claim, claimed}, instance->boot_id};
    store_add(store, &self->task);
}

static bool set_up(struct db *db, struct failure *failure)
{
    if (!damage_check_files(failure))
        return false;
    if (sqlite3_open_v2(LAYOUT_STORE, &db->sqlite,
                        SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX,
                        NULL) != SQLITE_OK)
        return fail(failure, FAILURE_NOT_STORED, LAYOUT_STORE ": %s",
                    strerror(sqlite3_system_errno(db->sqlite)));
    /* A store that is refused stays as it is, and the log's space stays ours for a full disk. */
    sqlite3_db_config(db->sqlite, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    /* Without shared memory the log also works on a network file system. */
    sql_script(db, "PRAGMA locking_mode = EXCLUSIVE");
    if (!schema_check(db, failure) || !damage_check_pages(db, failure))
        return false;
    if (SQL_NUMBER(db, "PRAGMA page_count") == 0)
        sql_script(db, "PRAGMA auto_vacuum = INCREMENTAL");
    sql_script(db,
               "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA temp_store = MEMORY;"
               "PRAGMA journal_size_limit = 8388608; PRAGMA secure_delete = FAST");
    schema_migrate(db);
    space_set_up(db);
    return db_check(db, failure);
}

struct db *db_open(bool take_over, struct db_instance *instance, struct failure *failure)
{
    /* Its statistics take a lock for each allocation. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    struct db *db = xcalloc(1, sizeof *db);
    if (set_up(db, failure) && read_instance(db, take_over, instance, failure))
        return db;
    db_close(db);
    return NULL;
}

void db_close(struct db *db)
{
    environments_forget(db);
    sql_close(db);
    buffer_free(&db->doomed_files);
    free(db);
}
