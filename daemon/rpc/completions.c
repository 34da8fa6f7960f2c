#include "completions.h"

#include "waiter.h"

struct watch {
    struct waiter waiter;
    struct completions *completions;
    TAILQ_ENTRY(watch) link;
    int64_t id;
};

struct completions *completions_of(struct connection *connection)
{
    if (!connection->completions) {
        connection->completions = xcalloc(1, sizeof(struct completions));
        connection->completions->connection = connection;
        TAILQ_INIT(&connection->completions->ended);
    }
    return connection->completions;
}

static void free_watch(void *value)
{
    struct watch *watch = value;
    waiter_clear(watch->completions->connection->rpc, &watch->waiter);
    free(watch);
}

void completions_free(struct completions *completions)
{
    if (completions)
        id_map_clear(&completions->watches, free_watch);
    free(completions);
}

void taker_clear(struct taker *taker)
{
    if (taker->call)
        LIST_REMOVE(taker, link);
    taker->call = NULL;
}

void completions_await(struct completions *completions, struct taker *taker, struct call *call,
                       call_step *step)
{
    taker_clear(taker);
    *taker = (struct taker){.call = call, .step = step};
    LIST_INSERT_HEAD(&completions->takers, taker, link);
}

static void wake_takers(struct completions *completions)
{
    for (struct taker *taker; (taker = LIST_FIRST(&completions->takers));) {
        call_wake(taker->call, taker->step);
        taker_clear(taker);
    }
}

static void on_news(struct waiter *waiter, struct job_news news)
{
    struct watch *watch = CONTAINER_OF(waiter, struct watch, waiter);
    if (news.kind != NEWS_ENDED)
        return;
    TAILQ_INSERT_TAIL(&watch->completions->ended, watch, link);
    wake_takers(watch->completions);
}

/* NULL where it is watched already. */
static struct watch *add_watch(struct completions *completions, int64_t id)
{
    if (id_map_get(&completions->watches, id))
        return NULL;
    struct watch *watch = xmalloc(sizeof *watch);
    *watch = (struct watch){.completions = completions, .id = id};
    id_map_set(&completions->watches, id, watch);
    return watch;
}

bool completions_watch(struct connection *connection, int64_t id, struct failure *failure)
{
    const struct job *job = core_job(connection->rpc->core, id);
    if (job && !connection_awaits(connection, job, failure))
        return false;
    struct watch *watch = add_watch(completions_of(connection), id);
    connection_want_job(connection, id);
    if (watch && job)
        waiter_set(connection->rpc, &watch->waiter, id, on_news);
    else if (watch)
        on_news(&watch->waiter, (struct job_news){NEWS_ENDED});
    return true;
}

int64_t completions_pop(struct completions *completions)
{
    struct watch *watch = TAILQ_FIRST(&completions->ended);
    if (!watch)
        return 0;
    int64_t id = watch->id;
    TAILQ_REMOVE(&completions->ended, watch, link);
    id_map_set(&completions->watches, id, NULL);
    free(watch);
    return id;
}

void completions_unpop(struct completions *completions, int64_t id)
{
    struct watch *watch = add_watch(completions, id);
    if (watch)
        TAILQ_INSERT_HEAD(&completions->ended, watch, link);
    wake_takers(completions);
}
