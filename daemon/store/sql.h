/* The handle, and statements that are prepared once. */
#pragma once

#include "db.h"

#include <sqlite3.h>

enum {
    STATEMENT_SLOTS = 128,
};

struct total_tally {
    char *pool; /* NULL where there is nothing to write */
    enum job_state state;
    int64_t owner, change;
};

struct use_tally {
    int64_t environment, change;
};

struct db {
    sqlite3 *sqlite;
    struct {
        const char *text;
        sqlite3_stmt *statement;
    } statements[STATEMENT_SLOTS];
    bool failed;
    struct failure failure;
    int64_t boot, page_bytes;
    struct environment *last_read, *last_written;
    int64_t last_written_id;
    struct total_tally total_tally;
    struct use_tally use_tally;
    struct buffer doomed_files; /* a strlist, unlinked after the commit */
    bool has_shrunk, has_reserve;
};

struct sql_value {
    enum {
        SQL_END,
        SQL_NUMBER,
        SQL_BYTES,
        SQL_NULL,
    } type;
    int64_t number; /* or the count of `bytes` */
    const char *bytes;
};

static inline struct sql_value sql_number(int64_t number)
{
    return (struct sql_value){SQL_NUMBER, number};
}

/* 0 is NULL. */
static inline struct sql_value sql_optional(int64_t number)
{
    return (struct sql_value){number ? SQL_NUMBER : SQL_NULL, number};
}

/* All text is stored as blobs, since it need not be UTF-8. Empty bytes and NULL text are NULL. */
struct sql_value sql_text(const char *text);
struct sql_value sql_bytes(const struct buffer *bytes);

/* `text` must be a literal: its address finds the prepared statement. What is bound must outlive
 * the rows. Rows must be read to the end, or the statement be held in an SQL_ROWS variable. */
#define SQL_QUERY(db, text, ...)                                                                   \
    sql_bind(db, text, (const struct sql_value[]){{SQL_END}, ##__VA_ARGS__, {SQL_END}} + 1)
#define SQL_RUN(db, ...) sql_finish(db, SQL_QUERY(db, __VA_ARGS__))
#define SQL_NUMBER(db, ...) sql_one_number(db, SQL_QUERY(db, __VA_ARGS__))
#define SQL_ROWS CLEANUP(sql_reset) sqlite3_stmt

sqlite3_stmt *sql_bind(struct db *db, const char *text, const struct sql_value *values);
bool sql_next(struct db *db, sqlite3_stmt *rows);
void sql_reset(sqlite3_stmt **rows);
void sql_finish(struct db *db, sqlite3_stmt *rows);
/* 0 where there is no row. */
int64_t sql_one_number(struct db *db, sqlite3_stmt *rows);
/* For text that runs once, and may hold several statements. */
void sql_script(struct db *db, const char *text);
void sql_close(struct db *db);

/* Borrowed until the next row; only text may be read past its end, where it has a NUL. */
char *sql_column_text(sqlite3_stmt *rows, int column);
struct buffer sql_column_bytes(sqlite3_stmt *rows, int column);
void sql_append_column(sqlite3_stmt *rows, int column, struct buffer *out);
void sql_unpack_column(struct db *db, sqlite3_stmt *rows, int column,
                       const struct field_table *table, void *record);
