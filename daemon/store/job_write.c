#include "internal.h"

#include "tpool_limits.h"

#include <stdlib.h>

void db_job_insert(struct db *db, const struct new_job *job)
{
    const struct pending_job *pending = &job->pending;
    struct sql_value id = sql_number(pending->id), pool = sql_text(pending->pool),
                     priority = sql_number(pending->priority), owner = sql_number(pending->owner);
    int64_t environment = environment_store(db, job->environment);
    tally_uses(db, environment, 1);
    SQL_RUN(
        db,
        "INSERT INTO jobs(id, pool, owner, name, key, priority, environment, forget, submitted, "
        "retry_of, attempts, spec)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0, ?)",
        id, pool, owner, sql_text(job->name), sql_text(job->key), priority, sql_number(environment),
        sql_number(job->forget), sql_number(job->submitted), sql_optional(job->retry_of),
        sql_bytes(&job->spec));
    SQL_RUN(db, "INSERT INTO pending VALUES (?, ?, ?, 0, ?, ?)", id, pool, priority, owner,
            sql_bytes(&pending->plan));
    for (size_t i = 0; i < job->dependency_count; i++)
        SQL_RUN(db, "INSERT OR IGNORE INTO dependencies VALUES (?, ?, ?)", id,
                sql_number(job->dependencies[i].parent),
                sql_number(job->dependencies[i].on_any_end));
    if (job->retry_of)
        SQL_RUN(db, "UPDATE jobs SET retried_by = ? WHERE id = ?", id, sql_number(job->retry_of));
}

static void set_mark(struct db *db, int64_t id, int64_t boot)
{
    SQL_RUN(db, "UPDATE pending SET marked_in = ? WHERE id = ?", sql_number(boot), sql_number(id));
}

struct job_payload *db_job_mark(struct db *db, int64_t id)
{
    set_mark(db, id, db->boot);
    SQL_ROWS *row =
        SQL_QUERY(db, "SELECT environment, spec FROM jobs WHERE id = ?", sql_number(id));
    if (!sql_next(db, row))
        return NULL;
    struct job_payload *payload = xcalloc(1, sizeof *payload);
    payload->environment = environment_load(db, sqlite3_column_int64(row, 0));
    sql_append_column(row, 1, &payload->spec);
    return payload;
}

void job_payload_free(struct job_payload *payload)
{
    if (!payload)
        return;
    environment_release(payload->environment);
    buffer_free(&payload->spec);
    free(payload);
}

void db_job_unmark(struct db *db, int64_t id)
{
    set_mark(db, id, 0);
}

static void insert_attempt(struct db *db, int64_t job, const struct ended_attempt *attempt)
{
    if (!attempt->number)
        return;
    SQL_RUN(db, "INSERT INTO attempts VALUES (?, ?, ?, ?, ?, ?)", sql_number(job),
            sql_number(attempt->number), sql_number(attempt->has_files),
            sql_bytes(&attempt->report), sql_bytes(&attempt->output[STREAM_STDOUT]),
            sql_bytes(&attempt->output[STREAM_STDERR]));
    if (attempt->number > LIMIT_KEPT_ATTEMPTS)
        attempts_delete(db, (struct id_range){job, job}, attempt->number - LIMIT_KEPT_ATTEMPTS);
}

void db_job_save(struct db *db, const struct pending_job *job, const struct ended_attempt *attempt)
{
    struct sql_value id = sql_number(job->id), pool = sql_text(job->pool),
                     priority = sql_number(job->priority);
    SQL_RUN(db, "UPDATE pending SET pool = ?, priority = ?, marked_in = 0, plan = ? WHERE id = ?",
            pool, priority, sql_bytes(&job->plan), id);
    SQL_RUN(db, "UPDATE jobs SET pool = ?, priority = ?, attempts = max(attempts, ?) WHERE id = ?",
            pool, priority, sql_number(attempt->number), id);
    insert_attempt(db, job->id, attempt);
}

/* Joins the id to its owner's runs on either side of it. */
static void remember_forgotten(struct db *db, int64_t id, struct sql_value owner)
{
    int64_t first = SQL_NUMBER(db, "SELECT first FROM forgotten WHERE last = ? AND owner = ?",
                               sql_number(id - 1), owner);
    int64_t last = SQL_NUMBER(db,
                              "SELECT last * (first = ?1 + 1 AND owner = ?2) FROM forgotten WHERE "
                              "last > ?1 ORDER BY last LIMIT 1",
                              sql_number(id), owner);
    if (first)
        SQL_RUN(db, "DELETE FROM forgotten WHERE last = ?", sql_number(id - 1));
    SQL_RUN(db, "INSERT OR REPLACE INTO forgotten VALUES (?, ?, ?)", sql_number(last ? last : id),
            sql_number(first ? first : id), owner);
}

void db_job_finish(struct db *db, const struct job_end *end, const struct ended_attempt *attempt)
{
    struct sql_value id = sql_number(end->id);
    SQL_ROWS *row =
        SQL_QUERY(db, "SELECT pool, forget, environment, owner FROM jobs WHERE id = ?", id);
    if (!sql_next(db, row))
        return;
    bool forget = sqlite3_column_int(row, 1) && end->state == JOB_SUCCEEDED;
    int64_t environment = sqlite3_column_int64(row, 2);
    struct sql_value owner = sql_number(sqlite3_column_int64(row, 3));
    if (!forget)
        tally_total(db, sql_column_text(row, 0), end->state, owner.number, 1);
    sql_reset(&row);
    SQL_RUN(db, "DELETE FROM pending WHERE id = ?", id);
    if (!forget || attempt->has_files)
        insert_attempt(db, end->id, attempt);
    if (forget) {
        jobs_delete(db, (struct id_range){end->id, end->id});
        tally_uses(db, environment, -1);
        remember_forgotten(db, end->id, owner);
        return;
    }
    SQL_RUN(db,
            "UPDATE jobs SET state = ?, ended = ?, reason = ?, attempts = max(attempts, ?) WHERE "
            "id = ?",
            sql_number(end->state), sql_number(end->time), sql_text(end->reason),
            sql_number(attempt->number), id);
}
