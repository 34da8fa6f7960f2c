/* The counts that go with the rows of jobs. Neighbours mostly count towards the same row, so their
 * changes are summed here, and written when another row's turn comes or before the commit. */
#include "internal.h"

#include <stdlib.h>
#include <string.h>

static void write_total(struct db *db)
{
    struct total_tally *tally = &db->total_tally;
    if (tally->pool)
        SQL_RUN(db,
                "INSERT INTO totals VALUES (?1, ?2, ?3, ?4)"
                " ON CONFLICT DO UPDATE SET count = count + ?4",
                sql_text(tally->pool), sql_number(tally->state), sql_number(tally->owner),
                sql_number(tally->change));
    free(tally->pool);
    *tally = (struct total_tally){0};
}

void tally_total(struct db *db, const char *pool, enum job_state state, int64_t owner,
                 int64_t change)
{
    struct total_tally *tally = &db->total_tally;
    if (!tally->pool || !pool || strcmp(tally->pool, pool) != 0 || tally->state != state ||
        tally->owner != owner) {
        write_total(db);
        *tally = (struct total_tally){xstrdup(pool), state, owner};
    }
    tally->change += change;
}

static void write_uses(struct db *db)
{
    struct use_tally tally = db->use_tally;
    db->use_tally = (struct use_tally){0};
    if (!tally.environment)
        return;
    SQL_RUN(db,
            "INSERT INTO environment_uses VALUES (?1, ?2)"
            " ON CONFLICT DO UPDATE SET jobs = jobs + ?2",
            sql_number(tally.environment), sql_number(tally.change));
    if (tally.change <= 0)
        environment_delete_if_unused(db, tally.environment);
}

void tally_uses(struct db *db, int64_t environment, int64_t change)
{
    if (db->use_tally.environment != environment)
        write_uses(db);
    db->use_tally.environment = environment;
    db->use_tally.change += change;
}

void tallies_write(struct db *db)
{
    write_total(db);
    write_uses(db);
}
