/* What lets a call outlive its connection: the state that calls leave on a connection is noted as
 * they are answered, and told to the next one before the unanswered calls are sent again. */
#include "internal.h"

#include "clock.h"

#include <string.h>
#include <sys/param.h>

struct method_rule {
    const char *method;
    bool (*note)(struct tpool_future *future, const json_t *result);
    bool submits;      /* carries a token, by which the daemon knows a repeat */
    bool stages;       /* takes `more` */
    bool waits;        /* its `timeout` counts from the first sending */
    bool unrepeatable; /* a repeat would do it twice */
    bool ends_daemon;  /* is done only when the daemon has hung up */
};

static bool has_flag(const struct tpool_future *future, const char *name)
{
    return json_is_true(json_object_get(future->params, name));
}

static bool add_ids(struct id_bits *bits, const json_t *ids)
{
    for (size_t i = 0; i < json_array_size(ids); i++) {
        const json_t *item = json_array_get(ids, i);
        int64_t first = json_integer_value(json_is_array(item) ? json_array_get(item, 0) : item);
        int64_t last = json_is_array(item) ? json_integer_value(json_array_get(item, 1)) : first;
        for (int64_t id = first; id <= last; id++)
            if (!id_bits_add(bits, id))
                return false;
    }
    return true;
}

static bool note_submit(struct tpool_future *future, const json_t *result)
{
    struct tpool *tpool = future->tpool;
    if (has_flag(future, "more"))
        return future->restores || json_array_append(tpool->staged, future->params) == 0;
    if (future->rule->stages)
        json_array_clear(tpool->staged);
    if (!has_flag(future, "watch"))
        return true;
    int64_t id = json_integer_value(json_object_get(result, "id"));
    return id ? id_bits_add(&tpool->watched, id)
              : add_ids(&tpool->watched, json_object_get(result, "ids"));
}

static bool note_watch(struct tpool_future *future, const json_t *result)
{
    struct tpool *tpool = future->tpool;
    struct id_bits known = {0};
    bool ok = add_ids(future->restores ? &known : &tpool->watched, json_object_get(result, "ids"));
    for (int64_t id = 0; ok && future->restores && (id = id_bits_next(&tpool->watched, id + 1));)
        if (!id_bits_remove(&known, id) && id_bits_remove(&tpool->watched, id))
            ok = json_array_append_new(tpool->vanished, json_integer(id)) == 0;
    id_bits_free(&known);
    return ok;
}

static bool note_take(struct tpool_future *future, const json_t *result)
{
    struct id_bits *watched = &future->tpool->watched;
    size_t i;
    const json_t *item;
    json_array_foreach(json_object_get(result, "jobs"), i, item)
        id_bits_remove(watched, json_integer_value(json_object_get(item, "id")));
    json_array_foreach(json_object_get(result, "missing"), i, item)
        id_bits_remove(watched, json_integer_value(item));
    return true;
}

static const char *pool_name(const struct tpool_future *future)
{
    const char *name = json_string_value(json_object_get(future->params, "name"));
    return name ? name : "";
}

static bool note_tie(struct tpool_future *future, const json_t *result)
{
    return !json_object_get(future->params, "tie") ||
           json_object_set(future->tpool->ties, pool_name(future), future->params) == 0;
}

static bool note_untie(struct tpool_future *future, const json_t *result)
{
    json_object_del(future->tpool->ties, pool_name(future));
    return true;
}

static bool note_subscription(struct tpool_future *future, const json_t *result)
{
    json_t *former = future->tpool->subscription;
    future->tpool->subscription = json_incref(future->params);
    json_decref(former);
    return true;
}

static const struct method_rule rules[] = {
    {"job.submit", note_submit, .submits = true},
    {"job.submit_many", note_submit, .submits = true, .stages = true},
    {"job.retry", note_submit, .submits = true},
    {"job.watch", note_watch},
    {"job.take", note_take, .waits = true},
    {"job.await", .waits = true},
    {"job.signal", .unrepeatable = true},
    {"pool.create", note_tie},
    {"pool.shutdown", note_untie},
    {"pool.remove", note_untie},
    {"pool.await", .waits = true},
    {"events.subscribe", note_subscription},
    {"daemon.shutdown", .ends_daemon = true},
    {NULL},
};

bool resume_prepare(struct tpool_future *future)
{
    future->rule = rules;
    while (future->rule->method && strcmp(future->rule->method, future->method) != 0)
        future->rule++;
    json_t *params = future->params;
    if (!future->rule->submits || has_flag(future, "more") || json_object_get(params, "token"))
        return true;
    return tpool_set_text(params, "token", future->tpool->token) &&
           tpool_set_number(params, "sequence", (double)future->id) &&
           tpool_set_flag(params, "fresh", true);
}

/* The pieces of a batch go one at a time: those behind a refused one must never be submitted. */
bool resume_is_gate(const struct tpool_future *future)
{
    return future->restores || future->rule->note == note_watch ||
           (future->rule->stages &&
            (has_flag(future, "more") || json_array_size(future->tpool->staged)));
}

bool resume_answer_locally(struct tpool_future *future)
{
    struct tpool *tpool = future->tpool;
    if (future->rule->note != note_take || !json_array_size(tpool->vanished))
        return false;
    json_t *result = json_pack("{s[]sosI}", "jobs", "missing", json_copy(tpool->vanished),
                               "watched", (json_int_t)tpool->watched.size);
    if (result)
        json_array_clear(tpool->vanished);
    future_succeed(future, result);
    return true;
}

bool resume_answered(struct tpool_future *future, json_t *result)
{
    bool noted = !future->rule->note || future->rule->note(future, result);
    if (future->rule->ends_daemon)
        future->result = result;
    else
        future_succeed(future, result);
    return noted;
}

static void refuse_rest_of_batch(struct tpool_future *piece, const struct failure *failure,
                                 int64_t job)
{
    bool more = has_flag(piece, "more");
    for (struct tpool_future *future = TAILQ_FIRST(&piece->tpool->unsent), *next; future && more;
         future = next) {
        next = TAILQ_NEXT(future, link);
        if (future != piece && future->rule->stages) {
            more = has_flag(future, "more");
            future_fail(future, failure, job);
        }
    }
}

void resume_refused(struct tpool_future *future, const struct failure *failure, int64_t job)
{
    struct tpool *tpool = future->tpool;
    /* Going on without these would submit half a batch, or wait for jobs that are never told. */
    if (future->restores && (future->rule->stages || future->rule->note == note_watch)) {
        connection_abort(tpool, failure);
        return;
    }
    if (future->rule->stages) {
        json_array_clear(tpool->staged);
        refuse_rest_of_batch(future, failure, job);
    }
    future_fail(future, failure, job);
}

static void shorten_timeout(struct tpool_future *future)
{
    const json_t *timeout = json_object_get(future->params, "timeout");
    int64_t now = clock_steady();
    double left = json_number_value(timeout) - (double)(now - future->called_at) / SECOND;
    if (json_is_number(timeout) && tpool_set_number(future->params, "timeout", MAX(left, 0)))
        future->called_at = now;
}

static void requeue(struct tpool_future *future, bool was_sent, struct future_list *list)
{
    static const struct failure unknown = {
        FAILURE_NO_DAEMON, "lost the daemon during the call, which may or may not have been done"};
    if (future->result) {
        future_succeed(future, json_incref(future->result));
    } else if (future->restores || (was_sent && future->rule->unrepeatable)) {
        future_fail(future, &unknown, -1);
    } else {
        if (was_sent)
            json_object_del(future->params, "fresh");
        future_move(future, list);
    }
}

static void requeue_all(struct future_list *from, bool was_sent, struct future_list *to)
{
    for (struct tpool_future *future = TAILQ_FIRST(from), *next; future; future = next) {
        next = TAILQ_NEXT(future, link);
        requeue(future, was_sent, to);
    }
}

void resume_requeue(struct tpool *tpool)
{
    struct future_list again = TAILQ_HEAD_INITIALIZER(again);
    requeue_all(&tpool->sent, true, &again);
    requeue_all(&tpool->unsent, false, &again);
    requeue_all(&again, false, &tpool->unsent);
}

/* Takes over `params`. */
static bool restore(struct tpool *tpool, const char *method, json_t *params)
{
    struct tpool_future *future = future_new(tpool, method, params);
    if (!future)
        return false;
    future->restores = future->unowned = true;
    future_move(future, &tpool->unsent);
    return resume_prepare(future);
}

/* Pairs, since an id named alone would have to exist. */
static json_t *watch_params(const struct id_bits *watched)
{
    json_auto_t *ids = json_array();
    for (json_int_t first, last = 0; (first = id_bits_next(watched, last + 1));) {
        for (last = first; id_bits_next(watched, last + 1) == last + 1;)
            last++;
        if (json_array_append_new(ids, json_pack("[II]", first, last)) != 0)
            return NULL;
    }
    return json_pack("{sO}", "ids", ids);
}

static bool restore_state(struct tpool *tpool)
{
    bool ok = !tpool->job_mark || restore(tpool, "client.hello",
                                          json_pack("{so}", "mark", text_to_json(tpool->job_mark)));
    const char *name;
    size_t i;
    json_t *params;
    json_object_foreach(tpool->ties, name, params)
        ok = ok && restore(tpool, "pool.create", json_incref(params));
    if (tpool->subscription)
        ok = ok && restore(tpool, "events.subscribe", json_incref(tpool->subscription));
    if (tpool->watched.size)
        ok = ok && restore(tpool, "job.watch", watch_params(&tpool->watched));
    json_array_foreach(tpool->staged, i, params)
        ok = ok && restore(tpool, "job.submit_many", json_incref(params));
    return ok;
}

bool resume_restore(struct tpool *tpool)
{
    struct future_list calls = TAILQ_HEAD_INITIALIZER(calls);
    struct tpool_future *future;
    TAILQ_FOREACH(future, &tpool->unsent, link)
        if (future->rule->waits)
            shorten_timeout(future);
    requeue_all(&tpool->unsent, false, &calls);
    bool ok = restore_state(tpool);
    requeue_all(&calls, false, &tpool->unsent);
    return ok;
}

bool resume_needs_connection(const struct tpool *tpool)
{
    return !TAILQ_EMPTY(&tpool->unsent) || json_object_size(tpool->ties) || tpool->subscription;
}

void resume_forget(struct tpool *tpool)
{
    id_bits_free(&tpool->watched);
    json_array_clear(tpool->staged);
    json_array_clear(tpool->vanished);
    json_object_clear(tpool->ties);
    json_decref(tpool->subscription);
    tpool->subscription = NULL;
}
