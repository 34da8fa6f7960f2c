/* Walks over many jobs. */
#include "internal.h"

#include <stdlib.h>
#include <sys/param.h>

/* Keeps the search for one pool's last jobs as cheap among a million as among a hundred. */
enum {
    MOST_SEARCHED = 5000,
};

static size_t read_scanned(struct db *db, sqlite3_stmt *rows, struct scanned_job *jobs)
{
    size_t count = 0;
    while (sql_next(db, rows)) {
        jobs[count++] = (struct scanned_job){
            .id = sqlite3_column_int64(rows, 0),
            .ended = sqlite3_column_int64(rows, 1),
            .state = job_state_from(sqlite3_column_int64(rows, 2)),
            .retried = sqlite3_column_int(rows, 3),
            .matches = sqlite3_column_int(rows, 4),
            .owner = (uid_t)sqlite3_column_int64(rows, 5),
        };
    }
    return count;
}

static size_t scan_stored(struct db *db, const struct selector *selector, int64_t first,
                          int64_t last, struct scanned_job *jobs, size_t most)
{
    return read_scanned(db,
                        SQL_QUERY(db,
                                  "SELECT id, ended, state, retried_by IS NOT NULL, (?3 IS NULL OR "
                                  "name IS ?3) AND (?4 IS NULL OR pool = ?4), owner"
                                  " FROM jobs WHERE id BETWEEN ?1 AND ?2 ORDER BY id LIMIT ?5",
                                  sql_number(first), sql_number(last), sql_text(selector->name),
                                  sql_text(selector->pool), sql_number((int64_t)most)),
                        jobs);
}

size_t db_jobs_scan(struct db *db, const struct selector *selector, int64_t first, int64_t last,
                    struct scanned_job *jobs, size_t most)
{
    size_t count = 0;
    /* Only ids can select a job of which nothing is known. */
    bool by_id = GIVEN(selector, SELECT_IDS) || selector->last;
    SQL_ROWS *runs =
        SQL_QUERY(db, "SELECT first, last, owner FROM forgotten WHERE last >= ? ORDER BY last",
                  sql_number(by_id ? first : INT64_MAX));
    while (count < most && sql_next(db, runs) && sqlite3_column_int64(runs, 0) <= last) {
        int64_t run_first = MAX(first, sqlite3_column_int64(runs, 0)),
                run_last = MIN(last, sqlite3_column_int64(runs, 1));
        count += scan_stored(db, selector, first, run_first - 1, jobs + count, most - count);
        for (first = run_first; first <= run_last && count < most; first++)
            jobs[count++] = (struct scanned_job){.id = first,
                                                 .state = JOB_SUCCEEDED,
                                                 .forgotten = true,
                                                 .owner = (uid_t)sqlite3_column_int64(runs, 2),
                                                 .matches = !selector->name && !selector->pool};
    }
    return count + scan_stored(db, selector, first, last, jobs + count, most - count);
}

#define LATEST(condition)                                                                          \
    "SELECT id, ended, state, 0, 1, owner FROM (SELECT id, ended, state, pool, owner FROM jobs"    \
    " WHERE ended IS NOT NULL " condition " ORDER BY ended DESC LIMIT ?1)"                         \
    " WHERE ?2 IS NULL OR pool = ?2 LIMIT ?3"

size_t db_jobs_by_end(struct db *db, const char *pool, uid_t owner, bool latest,
                      struct scanned_job *jobs, size_t most)
{
    if (!latest && owner != ANY_USER)
        return read_scanned(db,
                            SQL_QUERY(db,
                                      "SELECT id, ended, state, 0, 1, owner FROM jobs WHERE owner "
                                      "= ? AND ended IS NOT NULL ORDER BY ended LIMIT ?",
                                      sql_number(owner), sql_number((int64_t)most)),
                            jobs);
    if (!latest)
        return read_scanned(
            db,
            SQL_QUERY(db,
                      "SELECT id, ended, state, 0, 1, owner FROM jobs WHERE ended IS NOT "
                      "NULL ORDER BY ended LIMIT ?",
                      sql_number((int64_t)most)),
            jobs);
    struct sql_value searched = sql_number(MOST_SEARCHED), wanted = sql_number((int64_t)most);
    return read_scanned(db,
                        owner == ANY_USER
                            ? SQL_QUERY(db, LATEST(""), searched, sql_text(pool), wanted)
                            : SQL_QUERY(db, LATEST("AND owner = ?4"), searched, sql_text(pool),
                                        wanted, sql_number(owner)),
                        jobs);
}

void db_pending_each(struct db *db, void (*visit)(void *context, const struct pending_job *job),
                     void *context)
{
    sqlite3_stmt *rows =
        SQL_QUERY(db, "SELECT id, priority, pool, plan, marked_in, owner FROM pending ORDER BY id");
    while (sql_next(db, rows))
        visit(context, &(struct pending_job){
                           sqlite3_column_int64(rows, 0), sqlite3_column_int64(rows, 1),
                           sql_column_text(rows, 2), sql_column_bytes(rows, 3),
                           sqlite3_column_int64(rows, 4), (uid_t)sqlite3_column_int64(rows, 5)});
}

void db_dependencies_each(struct db *db,
                          void (*visit)(void *context, int64_t job, struct dependency dependency,
                                        enum job_state state),
                          void *context)
{
    sqlite3_stmt *rows = SQL_QUERY(
        db,
        "SELECT job, parent, on_any_end, coalesce((SELECT state FROM jobs WHERE id = parent), ?)"
        " FROM dependencies CROSS JOIN pending ON pending.id = job",
        sql_number(JOB_SUCCEEDED));
    while (sql_next(db, rows))
        visit(context, sqlite3_column_int64(rows, 0),
              (struct dependency){sqlite3_column_int64(rows, 1), sqlite3_column_int(rows, 2)},
              job_state_from(sqlite3_column_int64(rows, 3)));
}
