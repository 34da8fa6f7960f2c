#include "sql.h"

#include "layout.h"

#include <string.h>

static void note_error(struct db *db)
{
    if (db->failed)
        return;
    db->failed = true;
    int code = sqlite3_errcode(db->sqlite), system = sqlite3_system_errno(db->sqlite);
    if (code == SQLITE_FULL)
        fail(&db->failure, FAILURE_NOT_STORED, "the disk is full");
    else if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
        fail(&db->failure, FAILURE_NOT_STORED, LAYOUT_STORE " is damaged (%s)",
             sqlite3_errmsg(db->sqlite));
    else
        fail(&db->failure, FAILURE_NOT_STORED, LAYOUT_STORE ": %s",
             (code == SQLITE_IOERR || code == SQLITE_CANTOPEN) && system
                 ? strerror(system)
                 : sqlite3_errmsg(db->sqlite));
}

bool db_check(struct db *db, struct failure *failure)
{
    bool failed = db->failed;
    if (failed)
        *failure = db->failure;
    db->failed = false;
    return !failed;
}

struct sql_value sql_text(const char *text)
{
    return (struct sql_value){text ? SQL_BYTES : SQL_NULL, text ? (int64_t)strlen(text) : 0, text};
}

struct sql_value sql_bytes(const struct buffer *bytes)
{
    return (struct sql_value){bytes->size ? SQL_BYTES : SQL_NULL, (int64_t)bytes->size,
                              bytes->data};
}

static sqlite3_stmt *prepared(struct db *db, const char *text)
{
    size_t slot = (uintptr_t)text / 8 % STATEMENT_SLOTS;
    while (db->statements[slot].text && db->statements[slot].text != text)
        slot = (slot + 1) % STATEMENT_SLOTS;
    if (!db->statements[slot].text) {
        if (sqlite3_prepare_v3(db->sqlite, text, -1, SQLITE_PREPARE_PERSISTENT,
                               &db->statements[slot].statement, NULL) == SQLITE_OK)
            db->statements[slot].text = text;
        else
            note_error(db);
    }
    return db->statements[slot].statement;
}

sqlite3_stmt *sql_bind(struct db *db, const char *text, const struct sql_value *values)
{
    sqlite3_stmt *statement = db->failed ? NULL : prepared(db, text);
    for (int i = 0; statement && values[i].type != SQL_END; i++) {
        if (values[i].type == SQL_NUMBER)
            sqlite3_bind_int64(statement, i + 1, values[i].number);
        else if (values[i].type == SQL_BYTES)
            sqlite3_bind_blob64(statement, i + 1, values[i].bytes, (sqlite3_uint64)values[i].number,
                                SQLITE_STATIC);
        else
            sqlite3_bind_null(statement, i + 1);
    }
    return statement;
}

bool sql_next(struct db *db, sqlite3_stmt *rows)
{
    int status = db->failed ? SQLITE_DONE : sqlite3_step(rows);
    if (status == SQLITE_ROW)
        return true;
    if (status != SQLITE_DONE)
        note_error(db);
    sqlite3_reset(rows);
    return false;
}

void sql_reset(sqlite3_stmt **rows)
{
    sqlite3_reset(*rows);
}

void sql_finish(struct db *db, sqlite3_stmt *rows)
{
    while (sql_next(db, rows))
        continue;
}

int64_t sql_one_number(struct db *db, sqlite3_stmt *rows)
{
    int64_t number = sql_next(db, rows) ? sqlite3_column_int64(rows, 0) : 0;
    sqlite3_reset(rows);
    return number;
}

void sql_script(struct db *db, const char *text)
{
    if (!db->failed && sqlite3_exec(db->sqlite, text, NULL, NULL, NULL) != SQLITE_OK)
        note_error(db);
}

void sql_close(struct db *db)
{
    for (size_t slot = 0; slot < STATEMENT_SLOTS; slot++)
        sqlite3_finalize(db->statements[slot].statement);
    sqlite3_close(db->sqlite);
}

char *sql_column_text(sqlite3_stmt *rows, int column)
{
    return (char *)sqlite3_column_text(rows, column);
}

struct buffer sql_column_bytes(sqlite3_stmt *rows, int column)
{
    char *data = (char *)sqlite3_column_blob(rows, column);
    return (struct buffer){data, (size_t)sqlite3_column_bytes(rows, column)};
}

void sql_append_column(sqlite3_stmt *rows, int column, struct buffer *out)
{
    struct buffer bytes = sql_column_bytes(rows, column);
    if (bytes.size)
        buffer_append(out, bytes.data, bytes.size);
}

void sql_unpack_column(struct db *db, sqlite3_stmt *rows, int column,
                       const struct field_table *table, void *record)
{
    struct buffer packed = sql_column_bytes(rows, column);
    if (!fields_unpack(table, packed.data, packed.size, record) && !db->failed)
        db->failed = !fail(&db->failure, FAILURE_NOT_STORED,
                           LAYOUT_STORE " is damaged (a record cannot be read)");
}
