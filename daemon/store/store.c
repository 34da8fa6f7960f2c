#include "internal.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    UNHURRIED_MILLISECONDS = 25,
    RETRY_NANOSECONDS = 500 * 1000 * 1000,
};

struct store {
    /* The loop's */
    struct task_list new_writes, new_reads;
    bool hurried;
    uv_timer_t patience;
    uv_async_t wake;
    struct failure seen_trouble;

    /* Under `lock` */
    uv_mutex_t lock;
    uv_cond_t has_work;
    struct task_list writes, reads, done;
    struct failure trouble; /* no message while there is none */
    bool stopping;

    /* The thread's */
    uv_thread_t thread;
    struct db *db;
    struct task_list held_up;
};

static void run_reads(struct db *db, struct task_list *reads)
{
    struct store_task *task;
    STAILQ_FOREACH(task, reads, link) {
        struct failure failure;
        if (task->run)
            task->run(db, task);
        if (!db_check(db, &failure))
            task_fail(task, &failure);
    }
}

/* False when it is time to stop. */
static bool take_work(struct store *store, struct task_list *reads)
{
    uv_mutex_lock(&store->lock);
    while (STAILQ_EMPTY(&store->writes) && STAILQ_EMPTY(&store->reads) && !store->stopping) {
        if (STAILQ_EMPTY(&store->held_up))
            uv_cond_wait(&store->has_work, &store->lock);
        else if (uv_cond_timedwait(&store->has_work, &store->lock, RETRY_NANOSECONDS) != 0)
            break;
    }
    STAILQ_CONCAT(&store->held_up, &store->writes);
    STAILQ_CONCAT(reads, &store->reads);
    bool goes_on = !store->stopping;
    uv_mutex_unlock(&store->lock);
    return goes_on;
}

static void work(void *context)
{
    struct store *store = context;
    for (bool goes_on = true; goes_on;) {
        struct task_list reads = STAILQ_HEAD_INITIALIZER(reads),
                         done = STAILQ_HEAD_INITIALIZER(done);
        struct failure trouble = {0};
        goes_on = take_work(store, &reads);
        if (!STAILQ_EMPTY(&store->held_up))
            commit_writes(store->db, &store->held_up, &done, &trouble);
        run_reads(store->db, &reads);
        STAILQ_CONCAT(&done, &reads);

        uv_mutex_lock(&store->lock);
        STAILQ_CONCAT(&store->done, &done);
        store->trouble = STAILQ_EMPTY(&store->held_up) ? (struct failure){0} : trouble;
        uv_mutex_unlock(&store->lock);
        uv_async_send(&store->wake);
    }
}

static void deliver(uv_async_t *wake)
{
    struct store *store = wake->data;
    struct task_list done = STAILQ_HEAD_INITIALIZER(done);
    bool had_trouble = store_trouble(store) != NULL;
    uv_mutex_lock(&store->lock);
    STAILQ_CONCAT(&done, &store->done);
    store->seen_trouble = store->trouble;
    uv_mutex_unlock(&store->lock);
    if (!had_trouble && store_trouble(store))
        fprintf(stderr, "tpoold: results wait, since they cannot be stored: %s\n",
                store_trouble(store));
    for (struct store_task *task; (task = STAILQ_FIRST(&done));) {
        STAILQ_REMOVE_HEAD(&done, link);
        AUTO_FREE struct failure *failure = task->failure;
        task->failure = NULL;
        task->done(task, failure);
    }
}

struct store *store_start(uv_loop_t *loop, struct db *db)
{
    struct store *store = xcalloc(1, sizeof *store);
    struct task_list *lists[] = {&store->new_writes, &store->new_reads, &store->writes,
                                 &store->reads,      &store->done,      &store->held_up};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        STAILQ_INIT(lists[i]);
    store->db = db;
    store->wake.data = store->patience.data = store;
    if (uv_timer_init(loop, &store->patience) || uv_async_init(loop, &store->wake, deliver) ||
        uv_mutex_init(&store->lock) || uv_cond_init(&store->has_work))
        out_of_memory();
    int error = uv_thread_create(&store->thread, work, store);
    if (error)
        errx(EXIT_FAILURE, "cannot start the store's thread: %s", strerror(-error));
    return store;
}

void store_add_unhurried(struct store *store, struct store_task *task)
{
    STAILQ_INSERT_TAIL(&store->new_writes, task, link);
}

void store_add(struct store *store, struct store_task *task)
{
    struct task_list *list = task->kind == STORE_READ ? &store->new_reads : &store->new_writes;
    STAILQ_INSERT_TAIL(list, task, link);
    store->hurried |= task->kind != STORE_READ;
}

void store_hurry(struct store *store)
{
    store->hurried = true;
}

static void lose_patience(uv_timer_t *timer)
{
    store_hurry(timer->data);
}

void store_flush(struct store *store)
{
    if (store->hurried)
        uv_timer_stop(&store->patience);
    else if (!STAILQ_EMPTY(&store->new_writes) && !uv_is_active((uv_handle_t *)&store->patience))
        uv_timer_start(&store->patience, lose_patience, UNHURRIED_MILLISECONDS, 0);
    if (!store->hurried && STAILQ_EMPTY(&store->new_reads))
        return;
    uv_mutex_lock(&store->lock);
    if (store->hurried)
        STAILQ_CONCAT(&store->writes, &store->new_writes);
    STAILQ_CONCAT(&store->reads, &store->new_reads);
    uv_mutex_unlock(&store->lock);
    uv_cond_signal(&store->has_work);
    store->hurried = false;
}

const char *store_trouble(const struct store *store)
{
    return *store->seen_trouble.message ? store->seen_trouble.message : NULL;
}

void store_stop(struct store *store)
{
    store->hurried = true;
    store_flush(store);
    uv_mutex_lock(&store->lock);
    store->stopping = true;
    uv_mutex_unlock(&store->lock);
    uv_cond_signal(&store->has_work);
    uv_thread_join(&store->thread);
    deliver(&store->wake);
    /* So that a copy of the store's own file is whole, and its log may be deleted. */
    sqlite3_wal_checkpoint(store->db->sqlite, NULL);
    db_close(store->db);
}
