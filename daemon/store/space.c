/* The store's room on the disk. A full disk fails updates and deletes too, so a file holds space in
 * reserve: half of it for results and cancels, and the rest for deletes, which make new room. */
#include "internal.h"

#include "layout.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Giving a page back moves another, through the log. This many fit into the reserve for deletes. */
#define SHRINK_STEP "PRAGMA incremental_vacuum(512)"

bool space_reserve(struct db *db, enum reserve_size size, struct failure *failure)
{
    if (db->has_reserve)
        return true;
    struct stat before = {0};
    int file = open(LAYOUT_RESERVE, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (file < 0)
        return fail(failure, FAILURE_NOT_STORED, LAYOUT_RESERVE ": %s", strerror(errno));
    int error = fstat(file, &before) != 0 ? errno : posix_fallocate(file, 0, size);
    close(file);
    if (error == ENOSPC || error == EDQUOT)
        space_release(db, (enum reserve_size)before.st_size);
    db->has_reserve = !error && size == RESERVE_WHOLE;
    return !error || fail(failure, FAILURE_NOT_STORED, "%s",
                          error == ENOSPC ? "the disk is full" : strerror(error));
}

void space_release(struct db *db, enum reserve_size kept)
{
    struct stat status;
    if (stat(LAYOUT_RESERVE, &status) == 0 && status.st_size > kept &&
        truncate(LAYOUT_RESERVE, kept) != 0)
        unlink(LAYOUT_RESERVE);
    db->has_reserve = false;
}

void space_set_up(struct db *db)
{
    /* SQLite heeds a hint of the size only where it has a step to grow by. */
    int step = 256 << 10;
    sqlite3_file_control(db->sqlite, NULL, SQLITE_FCNTL_CHUNK_SIZE, &step);
    db->page_bytes = SQL_NUMBER(db, "PRAGMA page_size");
}

void space_allocate_pages(struct db *db)
{
    sqlite3_int64 bytes = SQL_NUMBER(db, "PRAGMA page_count") * db->page_bytes;
    if (!db->failed &&
        sqlite3_file_control(db->sqlite, NULL, SQLITE_FCNTL_SIZE_HINT, &bytes) != SQLITE_OK)
        db->failed = !fail(&db->failure, FAILURE_NOT_STORED, "the disk is full");
}

void space_begin_shrinking(struct db *db)
{
    if (!db->has_shrunk)
        sql_script(db, SHRINK_STEP);
    db->has_shrunk = true;
}

void space_finish_shrinking(struct db *db)
{
    struct failure left_for_the_next_delete;
    sqlite3_wal_checkpoint(db->sqlite, NULL);
    for (int64_t before = INT64_MAX, left;
         (left = SQL_NUMBER(db, "PRAGMA freelist_count")) > 0 && left < before; before = left) {
        sql_script(db, SHRINK_STEP);
        sqlite3_wal_checkpoint(db->sqlite, NULL);
    }
    db_check(db, &left_for_the_next_delete);
}
