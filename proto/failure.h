/* The one error convention: a function returns false or NULL and fills a failure; callers add
 * context on the way up, and the top reports it once. */
#pragma once

#include "xalloc.h"

#include <stdbool.h>

#define FAILURE_KINDS(X)                                                                           \
    X(PARSE, -32700, "parse")                                                                      \
    X(REQUEST, -32600, "request")                                                                  \
    X(METHOD, -32601, "method")                                                                    \
    X(INVALID, -32602, "invalid")                                                                  \
    X(SYSTEM, -32603, "system")                                                                    \
    X(UNKNOWN_JOB, 1, "unknown-job")                                                               \
    X(UNKNOWN_POOL, 2, "unknown-pool")                                                             \
    X(FULL, 3, "full")                                                                             \
    X(SHUT_DOWN, 4, "shut-down")                                                                   \
    X(TIMEOUT, 5, "timeout")                                                                       \
    X(NOT_STORED, 6, "not-stored")                                                                 \
    X(LIMIT, 7, "limit")                                                                           \
    X(CONFLICT, 8, "conflict")                                                                     \
    X(DENIED, 9, "denied")

enum failure_kind {
#define X(name, code, word) FAILURE_##name = (code),
    FAILURE_KINDS(X)
#undef X
};

struct failure {
    enum failure_kind kind;
    char message[512];
};

/* These return false, so that `return fail(...)` ends a function. */
PRINTF_LIKE(3) bool fail(struct failure *failure, enum failure_kind kind, const char *format, ...);
/* Appends ": " and the text of errno. */
PRINTF_LIKE(2) bool fail_errno(struct failure *failure, const char *format, ...);
/* Puts context and ": " before the message. */
PRINTF_LIKE(2) bool fail_within(struct failure *failure, const char *format, ...);

const char *failure_kind_name(enum failure_kind kind);
