#include "internal.h"

#include "quantity.h"

#define RECEIPT_LIFE (7 * DAY)

void db_receipt_insert(struct db *db, uid_t owner, const char *token, int64_t sequence, int64_t now,
                       const char *result)
{
    /* Each new one takes up to two old ones away, so no timer is needed. */
    SQL_RUN(
        db,
        "DELETE FROM receipts WHERE rowid <= (SELECT min(rowid) FROM receipts) + 1 AND time < ?",
        sql_number(now - RECEIPT_LIFE));
    SQL_RUN(db, "INSERT OR REPLACE INTO receipts VALUES (?, ?, ?, ?, ?)", sql_number(now),
            sql_number(owner), sql_text(token), sql_number(sequence), sql_text(result));
}

char *db_receipt_find(struct db *db, uid_t owner, const char *token, int64_t sequence)
{
    SQL_ROWS *row =
        SQL_QUERY(db, "SELECT result FROM receipts WHERE token = ? AND sequence = ? AND owner = ?",
                  sql_text(token), sql_number(sequence), sql_number(owner));
    return sql_next(db, row) ? xstrdup(sql_column_text(row, 0)) : NULL;
}
