#include "internal.h"

#include "clock.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

const struct failure out_of_memory_failure = {FAILURE_SYSTEM, "out of memory"};

struct tpool_future *future_new(struct tpool *tpool, const char *method, json_t *params)
{
    size_t size = strlen(method) + 1;
    struct tpool_future *future = params ? calloc(1, sizeof *future + size) : NULL;
    if (!future) {
        json_decref(params);
        return NULL;
    }
    future->id = ++tpool->last_id;
    future->tpool = tpool;
    future->params = params;
    future->called_at = clock_steady();
    future->descriptors[TPOOL_STDOUT] = future->descriptors[TPOOL_STDERR] = -1;
    memcpy(future->method, method, size);
    return future;
}

void future_move(struct tpool_future *future, struct future_list *list)
{
    if (future->list)
        TAILQ_REMOVE(future->list, future, link);
    future->list = list;
    if (list)
        TAILQ_INSERT_TAIL(list, future, link);
}

static void destroy(struct tpool_future *future)
{
    future_move(future, NULL);
    for (int stream = 0; stream < STREAM_COUNT; stream++)
        if (future->descriptors[stream] >= 0)
            close(future->descriptors[stream]);
    json_decref(future->params);
    json_decref(future->result);
    job_view_free(future->view);
    free(future->error);
    free(future);
}

void future_succeed(struct tpool_future *future, json_t *result)
{
    json_decref(future->result);
    json_decref(future->params);
    future->params = NULL;
    future->result = result;
    future->done = true;
    if (future->unowned)
        destroy(future);
    else
        future_move(future, &future->tpool->finished);
}

void future_fail(struct tpool_future *future, const struct failure *failure, int64_t job)
{
    future->error = malloc(sizeof *future->error);
    if (future->error) {
        *future->error = (struct tpool_error){(enum tpool_code)failure->kind, job};
        memcpy(future->error->message, failure->message, sizeof future->error->message);
    }
    future_succeed(future, NULL);
}

void future_fail_all(struct tpool *tpool, const struct failure *failure)
{
    TAILQ_CONCAT(&tpool->sent, &tpool->unsent, link);
    for (struct tpool_future *future = TAILQ_FIRST(&tpool->sent), *next; future; future = next) {
        next = TAILQ_NEXT(future, link);
        future->list = &tpool->sent;
        future_fail(future, failure, -1);
    }
}

struct tpool_future *tpool_call(struct tpool *tpool, const char *method, json_t *params)
{
    if (!params)
        return NULL;
    /* The copy is the library's to change, whoever else holds the original. */
    struct tpool_future *future = future_new(tpool, method, json_copy(params));
    json_decref(params);
    if (!future || !resume_prepare(future)) {
        if (future)
            destroy(future);
        handle_out_of_memory(tpool);
        return NULL;
    }
    future_move(future, &tpool->unsent);
    connection_tend(tpool);
    wire_send(tpool);
    return future;
}

bool tpool_future_done(const struct tpool_future *future)
{
    return !future || future->done;
}

bool tpool_future_wait(struct tpool_future *future, double timeout)
{
    int64_t began = clock_steady();
    for (bool late = false; !late && !tpool_future_done(future);) {
        double left = timeout * 1000 - (double)(clock_steady() - began) / MILLISECOND;
        late = timeout >= 0 && left <= 0;
        struct pollfd work = {future->tpool->epoll, POLLIN};
        int milliseconds = late ? 0 : (int)MIN(MAX(left, 0), INT_MAX - 1) + 1;
        if (poll(&work, 1, timeout < 0 ? -1 : milliseconds) > 0)
            tpool_process(future->tpool);
    }
    return tpool_future_done(future);
}

const struct tpool_error *tpool_future_error(struct tpool_future *future)
{
    static const struct tpool_error no_memory = {TPOOL_ERROR_SYSTEM, -1, "out of memory"};
    static const struct tpool_error no_call = {TPOOL_ERROR_SYSTEM, -1, "the call was not made"};
    if (!future)
        return &no_call;
    tpool_future_wait(future, TPOOL_FOREVER);
    if (future->result)
        return NULL;
    const struct tpool_error *error = future->error ? future->error : &no_memory;
    if (future->tpool)
        future->tpool->error = *error;
    return error;
}

json_t *tpool_future_result(struct tpool_future *future)
{
    return !future || tpool_future_error(future) ? NULL : future->result;
}

int tpool_future_descriptor(const struct tpool_future *future, enum tpool_stream stream)
{
    return future ? future->descriptors[stream] : -1;
}

void tpool_future_free(struct tpool_future *future)
{
    if (future && future->done)
        destroy(future);
    else if (future)
        future->unowned = true;
}
