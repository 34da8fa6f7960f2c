#include "internal.h"

#include <stdlib.h>
#include <string.h>
#include <uthash.h>

struct environment *environment_new(uid_t owner, const char *identity, struct buffer *entries)
{
    struct environment *environment = xmalloc(sizeof *environment);
    *environment = (struct environment){
        .users = 1, .owner = owner, .identity = xstrdup(identity), .entries = *entries};
    *entries = (struct buffer){0};
    return environment;
}

struct environment *environment_share(struct environment *environment)
{
    environment->users++;
    return environment;
}

void environment_release(struct environment *environment)
{
    if (environment && --environment->users == 0) {
        buffer_free(&environment->entries);
        free(environment->identity);
        free(environment);
    }
}

void environments_forget(struct db *db)
{
    environment_release(db->last_read);
    environment_release(db->last_written);
    db->last_read = db->last_written = NULL;
}

static bool is_same(const struct environment *a, const struct environment *b)
{
    return a == b ||
           (strcmp(a->identity, b->identity) == 0 && a->entries.size == b->entries.size &&
            (!a->entries.size || memcmp(a->entries.data, b->entries.data, a->entries.size) == 0));
}

int64_t environment_store(struct db *db, struct environment *environment)
{
    if (db->last_written && is_same(db->last_written, environment))
        return db->last_written_id;
    const struct buffer *entries = &environment->entries;
    unsigned hash;
    HASH_JEN(entries->data, entries->size, hash); // NOLINT
    int64_t id = SQL_NUMBER(
        db, "SELECT id FROM environments WHERE hash = ? AND identity = ? AND entries IS ?",
        sql_number(hash), sql_text(environment->identity), sql_bytes(entries));
    if (!id) {
        SQL_RUN(db, "INSERT INTO environments(hash, owner, identity, entries) VALUES (?, ?, ?, ?)",
                sql_number(hash), sql_number(environment->owner), sql_text(environment->identity),
                sql_bytes(entries));
        id = sqlite3_last_insert_rowid(db->sqlite);
    }
    environment_release(db->last_written);
    db->last_written = environment_share(environment);
    db->last_written_id = id;
    return id;
}

struct environment *environment_load(struct db *db, int64_t id)
{
    if (!db->last_read || db->last_read->id != id) {
        struct buffer entries = {0};
        SQL_ROWS *row = SQL_QUERY(
            db, "SELECT entries, owner, identity FROM environments WHERE id = ?", sql_number(id));
        bool found = sql_next(db, row);
        const char *identity = found ? sql_column_text(row, 2) : NULL;
        if (found)
            sql_append_column(row, 0, &entries);
        environment_release(db->last_read);
        db->last_read = environment_new(found ? (uid_t)sqlite3_column_int64(row, 1) : ANY_USER,
                                        identity ? identity : "", &entries);
        db->last_read->id = db->failed ? 0 : id;
    }
    return environment_share(db->last_read);
}

void environment_delete_if_unused(struct db *db, int64_t id)
{
    SQL_RUN(db, "DELETE FROM environment_uses WHERE id = ? AND jobs = 0", sql_number(id));
    if (!sqlite3_changes(db->sqlite))
        return;
    SQL_RUN(db, "DELETE FROM environments WHERE id = ?", sql_number(id));
    environments_forget(db);
}
