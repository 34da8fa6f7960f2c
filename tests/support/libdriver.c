/* Drives the shared libtpool by commands on stdin, and answers each with a line on stdout.
 *
 *   call METHOD JSON   starts a call; futures are numbered from 0
 *   result N           waits for a future through the pollable descriptor
 *   event              waits for an event
 *   submit TEXT        submits and watches `sh -c TEXT`
 *   get ID, await ID, cancel ID, take, poll, read ID OFFSET: the typed calls
 */
#include "tpool.h"

#include <inttypes.h>
#include <jansson.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    FUTURES_MAX = 64,
};

static struct tpool *tpool;
static struct tpool_future *futures[FUTURES_MAX];
static int future_count;

static void turn_loop(void)
{
    poll(&(struct pollfd){tpool_fd(tpool), POLLIN}, 1, -1);
    tpool_process(tpool);
}

static json_t *last_error(void)
{
    return json_pack("{siss}", "error", tpool_error(tpool)->code, "message",
                     tpool_error(tpool)->message);
}

static json_t *described(struct tpool_future *future)
{
    const struct tpool_job *job = tpool_future_job(future);
    json_t *answer = job ? json_pack("{sIsssisiss?sI}", "id", (json_int_t)job->id, "state",
                                     job->state_name, "exit_code", job->exit_code, "signal",
                                     job->signal, "stdout", job->output[TPOOL_STDOUT].data, "size",
                                     (json_int_t)job->output[TPOOL_STDOUT].size)
                         : last_error();
    tpool_future_free(future);
    return answer;
}

static json_t *result_of(struct tpool_future *future)
{
    while (!tpool_future_done(future))
        turn_loop();
    return tpool_future_result(future) ? json_incref(tpool_future_result(future)) : last_error();
}

static json_t *start_call(struct tpool_future *future)
{
    futures[future_count] = future;
    return json_integer(future_count++);
}

static json_t *next_event(void)
{
    json_t *event;
    while (!(event = tpool_next_event(tpool)))
        turn_loop();
    return event;
}

static json_t *submit(const char *text)
{
    json_t *job = tpool_command(tpool, (const char *[]){"sh", "-c", text, NULL}, NULL);
    tpool_set_flag(job, "watch", true);
    tpool_set_text(job, "name", "driven");
    tpool_set_number(job, "priority", 3);
    int64_t id = tpool_submit(tpool, job);
    return id < 0 ? last_error() : json_integer(id);
}

static json_t *read_piece(int64_t id, int64_t offset)
{
    char data[8];
    ssize_t count = tpool_read(tpool, id, TPOOL_STDOUT, offset, data, sizeof data);
    return count < 0 ? last_error() : json_stringn(data, (size_t)count);
}

static json_t *obey(const char *command, char *rest)
{
    char *after;
    int64_t number = strtoll(rest, &after, 10);
    if (strcmp(command, "call") == 0) {
        const char *method = strsep(&rest, " ");
        return start_call(tpool_call(tpool, method, json_loads(rest, 0, NULL)));
    }
    if (strcmp(command, "result") == 0)
        return result_of(futures[number]);
    if (strcmp(command, "event") == 0)
        return next_event();
    if (strcmp(command, "submit") == 0)
        return submit(rest);
    if (strcmp(command, "get") == 0)
        return described(tpool_get(tpool, number));
    if (strcmp(command, "await") == 0)
        return described(tpool_await(tpool, number));
    if (strcmp(command, "cancel") == 0)
        return start_call(tpool_cancel(tpool, number));
    if (strcmp(command, "read") == 0)
        return read_piece(number, strtoll(after, NULL, 10));
    return described(strcmp(command, "take") == 0 ? tpool_take(tpool) : tpool_poll(tpool, 0));
}

int main(int argc, char **argv)
{
    tpool = tpool_open(argv[1], 0);
    char *line = NULL;
    for (size_t capacity = 0; future_count < FUTURES_MAX && getline(&line, &capacity, stdin) > 0;) {
        char *rest = line;
        const char *command = strsep(&rest, " \n");
        json_auto_t *answer = obey(command, rest);
        json_dumpf(answer, stdout, JSON_ENCODE_ANY);
        putchar('\n');
        fflush(stdout);
    }
    free(line);
    /* Futures outlive their handle. */
    tpool_close(tpool);
    while (future_count)
        tpool_future_free(futures[--future_count]);
    return 0;
}
