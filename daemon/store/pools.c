#include "internal.h"

void db_pool_save(struct db *db, const struct stored_pool *pool)
{
    SQL_RUN(db,
            "INSERT INTO pools VALUES (?1, ?2, ?3, ?4, ?5, ?6, 0) ON CONFLICT DO UPDATE SET tie = "
            "?2, settings = ?3, state = ?4, origin = ?5, paused = ?6, removed = 0",
            sql_text(pool->name), sql_text(pool->tie), sql_bytes(&pool->settings),
            sql_number(pool->state), sql_number(pool->origin), sql_number(pool->paused));
}

void db_pool_remove(struct db *db, const char *name, bool keep_settings)
{
    if (keep_settings)
        SQL_RUN(db, "UPDATE pools SET removed = 1 WHERE name = ?", sql_text(name));
    else
        SQL_RUN(db, "DELETE FROM pools WHERE name = ?", sql_text(name));
}

void db_pools_each(struct db *db, void (*visit)(void *context, const struct stored_pool *pool),
                   void *context)
{
    sqlite3_stmt *rows = SQL_QUERY(db, "SELECT name, tie, settings, state, origin, paused FROM "
                                       "pools WHERE NOT removed ORDER BY rowid");
    while (sql_next(db, rows))
        visit(context,
              &(struct stored_pool){sql_column_text(rows, 0), sql_column_text(rows, 1),
                                    sql_column_bytes(rows, 2), sqlite3_column_int64(rows, 3),
                                    sqlite3_column_int64(rows, 4), sqlite3_column_int(rows, 5)});
}

bool db_removed_pool(struct db *db, const char *name, struct buffer *settings)
{
    SQL_ROWS *row =
        SQL_QUERY(db, "SELECT settings FROM pools WHERE name = ? AND removed", sql_text(name));
    if (!sql_next(db, row))
        return false;
    sql_append_column(row, 0, settings);
    return true;
}

void db_totals_each(struct db *db, const char *pool,
                    void (*visit)(void *context, const struct pool_total *total), void *context)
{
    sqlite3_stmt *rows =
        pool ? SQL_QUERY(
                   db,
                   "SELECT pool, state, sum(count) FROM totals WHERE pool = ? GROUP BY pool, state",
                   sql_text(pool))
             : SQL_QUERY(db, "SELECT pool, state, sum(count) FROM totals GROUP BY pool, state");
    while (sql_next(db, rows))
        visit(context, &(struct pool_total){sql_column_text(rows, 0),
                                            job_state_from(sqlite3_column_int64(rows, 1)),
                                            sqlite3_column_int64(rows, 2)});
}

int64_t db_most_finished(struct db *db, uid_t *owner)
{
    SQL_ROWS *row = SQL_QUERY(
        db, "SELECT owner, sum(count) FROM totals GROUP BY owner ORDER BY 2 DESC LIMIT 1");
    if (!sql_next(db, row))
        return 0;
    *owner = (uid_t)sqlite3_column_int64(row, 0);
    return sqlite3_column_int64(row, 1);
}
