/* Damage that SQLite would pass over in silence, or meet only after the store had been written to.
 */
#include "internal.h"

#include "layout.h"

#include <endian.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LOG_MAGIC 0x377f0682 /* its last bit gives the byte order */

enum {
    /* The check reads all of the store, which would hold up the start on a large one. */
    MOST_PAGES_CHECKED = 2048,
};

/* 0 where there is no log, or one whose first write a power cut took. */
static uint32_t log_magic(void)
{
    uint32_t magic = 0;
    int file = open(LAYOUT_STORE_LOG, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return 0;
    bool whole = read(file, &magic, sizeof magic) == sizeof magic;
    close(file);
    return whole ? be32toh(magic) : 0;
}

bool damage_check_files(struct failure *failure)
{
    struct stat store;
    uint32_t magic = log_magic();
    if (!magic || stat(LAYOUT_STORE, &store) != 0)
        return true;
    if (store.st_size == 0)
        return fail(failure, FAILURE_NOT_STORED, LAYOUT_STORE " is damaged (it has been emptied)");
    return (magic & ~1U) == LOG_MAGIC ||
           fail(failure, FAILURE_NOT_STORED, LAYOUT_STORE_LOG " is damaged (it is not a log)");
}

bool damage_check_pages(struct db *db, struct failure *failure)
{
    if (SQL_NUMBER(db, "PRAGMA page_count") > MOST_PAGES_CHECKED && schema_is_current(db))
        return true;
    SQL_ROWS *row = SQL_QUERY(db, "PRAGMA quick_check(1)");
    if (!sql_next(db, row))
        return db_check(db, failure);
    const char *finding = sql_column_text(row, 0), *last_line = strrchr(finding, '\n');
    return strcmp(finding, "ok") == 0 ||
           fail(failure, FAILURE_NOT_STORED, LAYOUT_STORE " is damaged (%s)",
                last_line ? last_line + 1 : finding);
}
