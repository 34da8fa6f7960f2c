/* libtpool: a client of the tpoold job server.
 *
 * Every call to the daemon gives a future. Wait for it, or put tpool_fd() in your own event loop.
 * When the daemon goes away the library reconnects and carries on: no submit is doubled, and
 * watched jobs, staged batches, tied pools and subscriptions are restored. It gives up after 60 s.
 *
 * The library never prints, raises SIGPIPE or starts a thread, and exits only in tpool_warm(). A
 * handle and its futures belong to one thread at a time, and not to a forked child. Times are in
 * seconds.
 *
 * Parameters and results are jansson values, but the common things need no JSON. */
#ifndef TPOOL_H
#define TPOOL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif

struct json_t;
struct tpool;
struct tpool_future;

#define TPOOL_FOREVER (-1.0)

/* The protocol's error codes, and TPOOL_ERROR_NO_DAEMON. */
enum tpool_code {
    TPOOL_ERROR_PARSE = -32700,
    TPOOL_ERROR_REQUEST = -32600,
    TPOOL_ERROR_METHOD = -32601,
    TPOOL_ERROR_INVALID = -32602,
    TPOOL_ERROR_SYSTEM = -32603,
    TPOOL_ERROR_NO_DAEMON = -1,
    TPOOL_ERROR_UNKNOWN_JOB = 1,
    TPOOL_ERROR_UNKNOWN_POOL = 2,
    TPOOL_ERROR_FULL = 3,
    TPOOL_ERROR_SHUT_DOWN = 4,
    TPOOL_ERROR_TIMEOUT = 5,
    TPOOL_ERROR_NOT_STORED = 6,
    TPOOL_ERROR_LIMIT = 7,
    TPOOL_ERROR_CONFLICT = 8,
    TPOOL_ERROR_DENIED = 9,
};

struct tpool_error {
    enum tpool_code code;
    int64_t job;       /* the index of the job at fault in a batch, or -1 */
    char message[512]; /* one line that names the cause */
};

const char *tpool_version(void);

/* The handle */

enum tpool_flag {
    TPOOL_NO_START = 1,     /* never start a daemon */
    TPOOL_RESTART_ONLY = 2, /* start one only in place of one that crashed */
    TPOOL_SYSTEM = 4,       /* use the daemon that all users share, which is never started */
};

/* `directory` is an instance folder; NULL finds the daemon as tpctl does. The first call connects,
 * and starts the daemon if need be. NULL, with errno, when memory or descriptors have run out. */
struct tpool *tpool_open(const char *directory, unsigned flags);
/* Jobs go on. Unanswered futures fail; each future is still yours to free. */
void tpool_close(struct tpool *tpool);
/* Why the latest function that failed on this handle, or on one of its futures, did so. */
const struct tpool_error *tpool_error(const struct tpool *tpool);
/* Readable when tpool_process() has work. It stays the same across reconnects; do not close it.
 * Any function that calls or waits may complete other futures, so look at them before you poll. */
int tpool_fd(const struct tpool *tpool);
/* Sends, receives and completes futures. It blocks only while it starts a daemon. */
void tpool_process(struct tpool *tpool);

/* Parameters. A call takes them over; free only those that you pass to none. */

struct json_t *tpool_params(void);
/* A job that runs `argv`, which ends with NULL, with this process's environment and umask, in the
 * absolute path `cwd` or, for NULL, the working directory. NULL on failure. */
struct json_t *tpool_command(struct tpool *tpool, const char *const *argv, const char *cwd);
/* These copy the value. False when `params` is NULL or memory has run out. */
bool tpool_set_text(struct json_t *params, const char *field, const char *text);
bool tpool_set_number(struct json_t *params, const char *field, double number);
bool tpool_set_flag(struct json_t *params, const char *field, bool flag);
/* Adds to a list such as "after" or "ids". */
bool tpool_add_id(struct json_t *params, const char *field, int64_t id);
void tpool_params_free(struct json_t *params);

/* Futures. NULL stands for a call that could not be made; every function here accepts it. */

/* Calls any method of the protocol. NULL `params` are taken for a failure to make them. */
struct tpool_future *tpool_call(struct tpool *tpool, const char *method, struct json_t *params);
bool tpool_future_done(const struct tpool_future *future);
/* False when the time ran out first. */
bool tpool_future_wait(struct tpool_future *future, double timeout);
/* Waits. The result belongs to the future; NULL when the call failed. */
struct json_t *tpool_future_result(struct tpool_future *future);
/* Waits. The error belongs to the future; NULL when the call succeeded. */
const struct tpool_error *tpool_future_error(struct tpool_future *future);
/* A call that is still under way goes on, and its answer is dropped. */
void tpool_future_free(struct tpool_future *future);

enum tpool_stream {
    TPOOL_STDOUT,
    TPOOL_STDERR,
};

/* The file that an answer to job.output came with, which belongs to the future; or -1. */
int tpool_future_descriptor(const struct tpool_future *future, enum tpool_stream stream);
/* The next event after "events.subscribe", yours to json_decref(); NULL when none has come yet. */
struct json_t *tpool_next_event(struct tpool *tpool);

/* Jobs */

enum tpool_state {
    TPOOL_WAITING,
    TPOOL_QUEUED,
    TPOOL_RUNNING,
    TPOOL_SUCCEEDED, /* this one and those below are final */
    TPOOL_FAILED,
    TPOOL_TIMED_OUT,
    TPOOL_CANCELLED,
    TPOOL_DISCARDED,
    TPOOL_SKIPPED,
    TPOOL_LOST,
};

struct tpool_output {
    const char *data; /* followed by a NUL; NULL where it is large, or not asked for */
    int64_t size;
};

/* Later versions may add members at the end. */
struct tpool_job {
    int64_t id;
    enum tpool_state state;
    const char *state_name;
    const char *reason; /* never NULL */
    int exit_code;      /* -1 when there is none */
    int signal;         /* 0 when there is none */
    int attempts;
    double cpu_time;
    int64_t peak_memory;
    struct tpool_output output[2]; /* by enum tpool_stream */
};

/* Waits. The job belongs to the future; NULL when the call failed or gave no job. */
const struct tpool_job *tpool_future_job(struct tpool_future *future);

/* Takes over a job from tpool_command() and waits until it is stored. Its id, or -1. */
int64_t tpool_submit(struct tpool *tpool, struct json_t *job);
/* The job as it is now. */
struct tpool_future *tpool_get(struct tpool *tpool, int64_t id);
/* The job once it has ended, with its output where that is small. */
struct tpool_future *tpool_await(struct tpool *tpool, int64_t id);
/* Done when the job's processes are gone. */
struct tpool_future *tpool_cancel(struct tpool *tpool, int64_t id);
/* Copies output of the latest attempt. The count of bytes, 0 past those so far, or -1. */
ssize_t tpool_read(struct tpool *tpool, int64_t id, enum tpool_stream stream, int64_t offset,
                   void *data, size_t size);

/* The completion service. Setting the flag "watch" on a job watches it from its submit. */

bool tpool_watch(struct tpool *tpool, int64_t id);
/* The next watched job to end, as tpool_await() gives it; no job when none is watched. */
struct tpool_future *tpool_take(struct tpool *tpool);
/* As tpool_take(), but no job when none ends in time. */
struct tpool_future *tpool_poll(struct tpool *tpool, double timeout);

/* Warm programs */

/* Call it in main(), after the set-up that all jobs share and before any thread starts. Unless a
 * pool started this process as its warm program, it returns false at once. Otherwise it returns
 * true in a new fork for each job that runs this program, with the job's arguments, environment,
 * folder and streams. The first process stays in the call, and exits there when its worker has
 * gone. */
bool tpool_warm(int *argc, char ***argv);

#ifdef __cplusplus
}
#endif

#endif
