#include "internal.h"

#include "layout.h"

#include <inttypes.h>

#define APPLICATION_ID 0x74706f6c /* "tpol" */

/* Entry N turns version N into N + 1. Released entries never change. Times are microseconds. */
static const char *const migrations[] = {
    "PRAGMA application_id = 0x74706f6c;"
    /* Ids below next_job are never handed out again, though their jobs have been deleted. */
    "CREATE TABLE instance(id BLOB, host BLOB, boot_id BLOB, boot INT, next_job INT);"
    "INSERT INTO instance VALUES (lower(hex(randomblob(8))), NULL, NULL, 0, 1);"
    "CREATE TABLE pools(name BLOB PRIMARY KEY, tie BLOB, settings BLOB, state INT, origin INT,"
    " paused INT, removed INT);"
    "CREATE TABLE environments(id INTEGER PRIMARY KEY AUTOINCREMENT, hash INT, owner INT,"
    " identity BLOB, entries BLOB);"
    "CREATE INDEX environments_by_hash ON environments(hash);"
    /* Apart, so that counting does not rewrite the entries. */
    "CREATE TABLE environment_uses(id INTEGER PRIMARY KEY, jobs INT);"
    /* `state` and `ended` are NULL while it is unfinished. */
    "CREATE TABLE jobs(id INTEGER PRIMARY KEY, state INT, ended INT, retried_by INT, pool BLOB,"
    " owner INT,"
    " name BLOB, key BLOB, priority INT, environment INT, forget INT, submitted INT, retry_of INT,"
    " attempts INT, reason BLOB, spec BLOB);"
    "CREATE INDEX jobs_by_end ON jobs(ended) WHERE ended IS NOT NULL;"
    "CREATE INDEX jobs_by_key ON jobs(key) WHERE key IS NOT NULL;"
    /* Narrow, since all of it is read at the start. */
    "CREATE TABLE pending(id INTEGER PRIMARY KEY, pool BLOB, priority INT, marked_in INT,"
    " owner INT, plan BLOB);"
    "CREATE TABLE attempts(job INT, number INT, has_files INT, report BLOB, stdout BLOB, stderr "
    "BLOB);"
    "CREATE UNIQUE INDEX attempts_by_job ON attempts(job, number);"
    "CREATE TABLE dependencies(job INT, parent INT, on_any_end INT,"
    " PRIMARY KEY(job, parent, on_any_end)) WITHOUT ROWID;"
    "CREATE INDEX dependencies_by_parent ON dependencies(parent);"
    /* Runs of ids of one user's `forget` jobs that succeeded. */
    "CREATE TABLE forgotten(last INTEGER PRIMARY KEY, first INT, owner INT);"
    "CREATE TABLE totals(pool BLOB, state INT, owner INT, count INT,"
    " PRIMARY KEY(pool, state, owner)) WITHOUT ROWID;"
    "CREATE TABLE receipts(time INT, owner INT, token BLOB, sequence INT, result BLOB);"
    "CREATE UNIQUE INDEX receipts_by_token ON receipts(token, sequence, owner);",
};

void db_share(struct db *db)
{
    sql_script(db, "CREATE INDEX IF NOT EXISTS jobs_by_owner ON jobs(owner);"
                   "CREATE INDEX IF NOT EXISTS jobs_by_owner_and_end ON jobs(owner, ended)"
                   " WHERE ended IS NOT NULL;"
                   "CREATE INDEX IF NOT EXISTS forgotten_by_owner ON forgotten(owner)");
}

bool schema_check(struct db *db, struct failure *failure)
{
    int64_t application = SQL_NUMBER(db, "PRAGMA application_id");
    int64_t version = SQL_NUMBER(db, "PRAGMA user_version");
    int64_t tables = SQL_NUMBER(db, "SELECT count(*) FROM sqlite_schema");
    if (!db_check(db, failure))
        return false;
    if (tables && (application != APPLICATION_ID || version < 1))
        return fail(failure, FAILURE_NOT_STORED, LAYOUT_STORE " is not a tpool store");
    if (version > (int64_t)COUNT_OF(migrations))
        return fail(failure, FAILURE_NOT_STORED,
                    LAYOUT_STORE " has format %" PRId64
                                 ", from a newer tpool; this one reads up to %zu",
                    version, COUNT_OF(migrations));
    return true;
}

bool schema_is_current(struct db *db)
{
    return SQL_NUMBER(db, "PRAGMA user_version") == (int64_t)COUNT_OF(migrations);
}

void schema_migrate(struct db *db)
{
    for (size_t version = (size_t)SQL_NUMBER(db, "PRAGMA user_version");
         version < COUNT_OF(migrations); version++) {
        AUTO_FREE char *script = xasprintf("BEGIN; %s PRAGMA user_version = %zu; COMMIT",
                                           migrations[version], version + 1);
        sql_script(db, script);
    }
}
