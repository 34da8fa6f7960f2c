#include "internal.h"

#include <stdlib.h>

static bool is_forgotten(struct db *db, int64_t id, uid_t *owner)
{
    SQL_ROWS *run =
        SQL_QUERY(db, "SELECT first, owner FROM forgotten WHERE last >= ? ORDER BY last LIMIT 1",
                  sql_number(id));
    bool found = sql_next(db, run) && sqlite3_column_int64(run, 0) <= id;
    *owner = found ? (uid_t)sqlite3_column_int64(run, 1) : ANY_USER;
    return found;
}

enum job_state job_state_from(int64_t stored)
{
    return stored >= JOB_SUCCEEDED && stored < JOB_STATE_COUNT ? (enum job_state)stored
                                                               : JOB_QUEUED;
}

static void read_attempt(struct db *db, enum read_parts parts, struct job_record *record)
{
    SQL_ROWS *row = SQL_QUERY(db,
                              "SELECT report, iif(?3, stdout, NULL), iif(?3, stderr, NULL) FROM "
                              "attempts WHERE job = ?1 AND number = ?2",
                              sql_number(record->id), sql_number(record->attempt),
                              sql_number(parts & READ_OUTPUT));
    record->has_report = sql_next(db, row);
    if (!record->has_report)
        return;
    sql_unpack_column(db, row, 0, &attempt_table, &record->report);
    for (int stream = 0; stream < STREAM_COUNT; stream++) {
        sql_append_column(row, 1 + stream, &record->output[stream]);
        record->bytes += record->output[stream].size;
    }
}

static void read_dependencies(struct db *db, struct job_record *record)
{
    struct job_spec *spec = &record->spec;
    sqlite3_stmt *rows = SQL_QUERY(db, "SELECT parent, on_any_end FROM dependencies WHERE job = ?",
                                   sql_number(record->id));
    while (sql_next(db, rows)) {
        bool on_any_end = sqlite3_column_int(rows, 1);
        id_set_add(on_any_end ? &spec->after_any.ids : &spec->after.ids,
                   sqlite3_column_int64(rows, 0));
        record->bytes += sizeof(int64_t);
        GIVE(spec, on_any_end ? SPEC_AFTER_ANY : SPEC_AFTER);
    }
}

void db_job_read(struct db *db, int64_t id, int64_t attempt, enum read_parts parts,
                 struct job_record *record)
{
    *record = (struct job_record){.id = id, .state = JOB_SUCCEEDED};
    SQL_ROWS *row =
        SQL_QUERY(db,
                  "SELECT state, attempts, ended, submitted, retry_of, retried_by, "
                  "reason, environment, pool, priority, spec, owner FROM jobs WHERE id = ?",
                  sql_number(id));
    if (!sql_next(db, row)) {
        record->exists = record->forgotten = is_forgotten(db, id, &record->owner);
        return;
    }
    record->exists = true;
    record->owner = (uid_t)sqlite3_column_int64(row, 11);
    record->state = job_state_from(sqlite3_column_int64(row, 0));
    record->attempts = sqlite3_column_int64(row, 1);
    record->attempt = attempt ? attempt : record->attempts;
    if (record->attempt)
        read_attempt(db, parts, record);
    if (parts & READ_BRIEF && record->state == JOB_SUCCEEDED)
        return;
    record->ended = sqlite3_column_int64(row, 2);
    record->submitted = sqlite3_column_int64(row, 3);
    record->retry_of = sqlite3_column_int64(row, 4);
    record->retried_by = sqlite3_column_int64(row, 5);
    record->reason = xstrdup(sql_column_text(row, 6));
    sql_unpack_column(db, row, 10, &job_spec_table, &record->spec);
    record->bytes += (size_t)sqlite3_column_bytes(row, 10);
    record->spec.pool = xstrdup(sql_column_text(row, 8));
    record->spec.priority = sqlite3_column_int64(row, 9);
    GIVE(&record->spec, SPEC_POOL);
    GIVE(&record->spec, SPEC_PRIORITY);
    if (parts & READ_ENVIRONMENT)
        record->environment = environment_load(db, sqlite3_column_int64(row, 7));
    if (record->environment)
        record->bytes += record->environment->entries.size;
    if (parts & READ_DEPENDENCIES)
        read_dependencies(db, record);
}

void job_record_free(struct job_record *record)
{
    job_spec_free(&record->spec);
    attempt_free(&record->report);
    environment_release(record->environment);
    free(record->reason);
    for (int stream = 0; stream < STREAM_COUNT; stream++)
        buffer_free(&record->output[stream]);
    *record = (struct job_record){0};
}

bool db_job_state(struct db *db, int64_t id, enum job_state *state, uid_t *owner)
{
    SQL_ROWS *row = SQL_QUERY(db, "SELECT state, owner FROM jobs WHERE id = ?", sql_number(id));
    bool stored = sql_next(db, row);
    *state = stored ? job_state_from(sqlite3_column_int64(row, 0)) : JOB_SUCCEEDED;
    if (stored)
        *owner = (uid_t)sqlite3_column_int64(row, 1);
    return stored || is_forgotten(db, id, owner);
}

int64_t db_job_by_key(struct db *db, uid_t owner, const char *key)
{
    return SQL_NUMBER(
        db, "SELECT id FROM jobs INDEXED BY jobs_by_key WHERE key = ?1 AND ?2 IN (owner, ?3)",
        sql_text(key), sql_number(owner), sql_number(ANY_USER));
}

int64_t db_last_job(struct db *db, uid_t owner)
{
    if (owner != ANY_USER)
        return SQL_NUMBER(db,
                          "SELECT max(coalesce((SELECT max(id) FROM jobs WHERE owner = ?1), 0),"
                          " coalesce((SELECT max(last) FROM forgotten WHERE owner = ?1), 0))",
                          sql_number(owner));
    return SQL_NUMBER(db, "SELECT max(coalesce((SELECT max(id) FROM jobs), 0), coalesce((SELECT "
                          "max(last) FROM forgotten), 0))");
}

int64_t db_latest_retry(struct db *db, int64_t id)
{
    for (int64_t next;
         (next = SQL_NUMBER(db, "SELECT retried_by FROM jobs WHERE id = ?", sql_number(id))) > id;)
        id = next;
    return id;
}

void db_skipped_dependents(struct db *db, int64_t id, struct id_set *ids)
{
    sqlite3_stmt *rows = SQL_QUERY(db,
                                   "SELECT job FROM dependencies JOIN jobs ON id = job WHERE "
                                   "parent = ? AND state = ? AND retried_by IS NULL",
                                   sql_number(id), sql_number(JOB_SKIPPED));
    while (sql_next(db, rows))
        id_set_add(ids, sqlite3_column_int64(rows, 0));
}
