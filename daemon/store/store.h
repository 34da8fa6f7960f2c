/* The store's thread. The loop hands it tasks and never waits for the disk.
 *
 * Writes run in the order given, many to one synced commit. A read sees all writes whose `done` has
 * been called and no others, so it never shows what a crash could take back. */
#pragma once

#include "db.h"

#include <bsd/sys/queue.h>
#include <uv.h>

enum store_kind {
    STORE_READ,
    STORE_ADD,    /* refused when the disk is full */
    STORE_CHANGE, /* never fails: it is tried until it goes through */
    STORE_DELETE, /* may use the reserve of disk space, and may fail */
};

struct store_task {
    enum store_kind kind;
    /* On the store's thread, and again if its commit fails. NULL makes the task a barrier. */
    void (*run)(struct db *db, struct store_task *task);
    /* On the loop. `failure` is NULL on success. */
    void (*done)(struct store_task *task, const struct failure *failure);
    STAILQ_ENTRY(store_task) link;
    struct failure *failure;
};

struct store;

/* Takes `db` over. */
struct store *store_start(uv_loop_t *loop, struct db *db);
/* Records this host and boot, and has to be the first write. It is a task like any other, so that a
 * start that is refused writes nothing and a full disk prevents no start. */
void store_claim(struct store *store, const struct db_instance *instance);
/* Finishes the tasks that were added, but for those that a full disk holds up, and closes the
 * database. For a process that is about to exit: tasks that their `done` adds never run. */
void store_stop(struct store *store);
/* Nothing runs before the next store_flush, so a task may still be filled in, and all that is added
 * in between shares one commit. */
void store_add(struct store *store, struct store_task *task);
/* For a write that may wait a few milliseconds for others to share its sync. */
void store_add_unhurried(struct store *store, struct store_task *task);
/* Ends their wait. */
void store_hurry(struct store *store);
/* Call before the loop sleeps. */
void store_flush(struct store *store);
/* Why writes are held up, or NULL. */
const char *store_trouble(const struct store *store);
