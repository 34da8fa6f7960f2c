#include "internal.h"

#include "layout.h"
#include "strlist.h"

void attempts_delete(struct db *db, struct id_range jobs, int64_t up_to)
{
    struct sql_value first = sql_number(jobs.first), last = sql_number(jobs.last);
    sqlite3_stmt *rows = SQL_QUERY(db,
                                   "SELECT job, number FROM attempts"
                                   " WHERE job BETWEEN ? AND ? AND number <= ? AND has_files",
                                   first, last, sql_number(up_to));
    while (sql_next(db, rows)) {
        int64_t job = sqlite3_column_int64(rows, 0), number = sqlite3_column_int64(rows, 1);
        for (enum stream stream = 0; stream < STREAM_COUNT; stream++)
            strlist_add(&db->doomed_files, layout_output_file(job, number, stream).text);
    }
    SQL_RUN(db, "DELETE FROM attempts WHERE job BETWEEN ? AND ? AND number <= ?", first, last,
            sql_number(up_to));
}

void jobs_delete(struct db *db, struct id_range jobs)
{
    struct sql_value first = sql_number(jobs.first), last = sql_number(jobs.last);
    attempts_delete(db, jobs, INT64_MAX);
    SQL_RUN(db, "DELETE FROM dependencies WHERE job BETWEEN ? AND ?", first, last);
    SQL_RUN(db, "DELETE FROM jobs WHERE id BETWEEN ? AND ?", first, last);
    SQL_RUN(db, "UPDATE instance SET next_job = ?1 + 1 WHERE next_job <= ?1", last);
}

static void take_finished(struct db *db, struct id_range range, struct id_set *finished)
{
    sqlite3_stmt *rows = SQL_QUERY(db,
                                   "SELECT id, pool, state, owner, environment FROM jobs"
                                   " WHERE id BETWEEN ? AND ? AND state IS NOT NULL ORDER BY id",
                                   sql_number(range.first), sql_number(range.last));
    while (sql_next(db, rows)) {
        id_set_add(finished, sqlite3_column_int64(rows, 0));
        tally_total(db, sql_column_text(rows, 1), (enum job_state)sqlite3_column_int(rows, 2),
                    sqlite3_column_int64(rows, 3), -1);
        tally_uses(db, sqlite3_column_int64(rows, 4), -1);
    }
}

static void delete_finished(struct db *db, struct id_range range)
{
    CLEANUP(id_set_free) struct id_set finished = {0};
    take_finished(db, range, &finished);
    for (size_t i = 0; i < finished.count; i++)
        jobs_delete(db, finished.ranges[i]);
}

void db_jobs_delete(struct db *db, const struct id_set *ids)
{
    for (size_t i = 0; i < ids->count; i++)
        delete_finished(db, ids->ranges[i]);
    tallies_write(db);
    SQL_RUN(db, "DELETE FROM totals WHERE count = 0");
    SQL_RUN(
        db,
        "DELETE FROM pools WHERE removed AND NOT EXISTS (SELECT 1 FROM totals WHERE pool = name)");
    space_begin_shrinking(db);
}
