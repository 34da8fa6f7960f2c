/* tpctl's one handle on the daemon. A call that fails ends the program with its message. */
#pragma once

#include "tpool.h"

#include <jansson.h>

#define NEVER INT64_MAX

/* Opened on first use. */
struct tpool *session(void);
/* Before the first call: talk to the daemon that all users share. */
void session_use_system(void);
/* Opens it anew, with flags of tpool_open. */
void session_open(unsigned flags);
void session_close(void);

/* These take over `params`. */
struct tpool_future *session_start(const char *method, json_t *params);
/* Waits for the future, frees it and gives its result, which the caller owns. */
json_t *session_finish(struct tpool_future *future);
json_t *session_call(const char *method, json_t *params);
_Noreturn void session_die(const struct tpool_error *error);

/* Flushes the output, then sleeps until the daemon has spoken, `fd` (or -1) is readable, a caught
 * signal has come or clock_steady() reaches `until`. True when `fd` is readable. */
bool session_sleep(int fd, int64_t until);
/* From now on a signal only wakes session_sleep; a second Ctrl-C ends the program. */
void session_catch(int signal_number);
bool session_caught(int signal_number);
bool session_interrupted(void);
