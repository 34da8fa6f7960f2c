#include "internal.h"

#include "layout.h"
#include "strlist.h"

void totals_add(struct db *db, const char *pool, enum job_state state, int64_t owner,
                int64_t change)
{
    SQL_RUN(
        db,
        "INSERT INTO totals VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET count = count + ?4",
        sql_text(pool), sql_number(state), sql_number(owner), sql_number(change));
}

void attempts_delete(struct db *db, int64_t job, int64_t up_to)
{
    sqlite3_stmt *rows =
        SQL_QUERY(db, "SELECT number FROM attempts WHERE job = ? AND number <= ? AND has_files",
                  sql_number(job), sql_number(up_to));
    while (sql_next(db, rows))
        for (enum stream stream = 0; stream < STREAM_COUNT; stream++)
            strlist_add(&db->doomed_files,
                        layout_output_file(job, sqlite3_column_int64(rows, 0), stream).text);
    SQL_RUN(db, "DELETE FROM attempts WHERE job = ? AND number <= ?", sql_number(job),
            sql_number(up_to));
}

void job_delete(struct db *db, int64_t id, int64_t environment)
{
    attempts_delete(db, id, INT64_MAX);
    SQL_RUN(db, "DELETE FROM dependencies WHERE job = ?", sql_number(id));
    SQL_RUN(db, "DELETE FROM jobs WHERE id = ?", sql_number(id));
    SQL_RUN(db, "UPDATE instance SET next_job = ?1 + 1 WHERE next_job <= ?1", sql_number(id));
    environment_delete_if_unused(db, environment);
}

static void delete_if_finished(struct db *db, int64_t id)
{
    SQL_ROWS *row = SQL_QUERY(
        db, "SELECT pool, state, environment, owner FROM jobs WHERE id = ? AND state IS NOT NULL",
        sql_number(id));
    if (!sql_next(db, row))
        return;
    totals_add(db, sql_column_text(row, 0), (enum job_state)sqlite3_column_int(row, 1),
               sqlite3_column_int64(row, 3), -1);
    int64_t environment = sqlite3_column_int64(row, 2);
    sql_reset(&row);
    job_delete(db, id, environment);
}

void db_jobs_delete(struct db *db, const struct id_set *ids)
{
    for (size_t i = 0; i < ids->count; i++)
        for (int64_t id = ids->ranges[i].first; id <= ids->ranges[i].last; id++)
            delete_if_finished(db, id);
    SQL_RUN(db, "DELETE FROM totals WHERE count = 0");
    SQL_RUN(
        db,
        "DELETE FROM pools WHERE removed AND NOT EXISTS (SELECT 1 FROM totals WHERE pool = name)");
    space_begin_shrinking(db);
}
