#include "failure.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool fail(struct failure *failure, enum failure_kind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    failure->kind = kind;
    vsnprintf(failure->message, sizeof failure->message, format, arguments);
    va_end(arguments);
    return false;
}

__attribute__((format(printf, 4, 0))) static bool
fail_because(struct failure *failure, enum failure_kind kind, const char *cause, const char *format,
             va_list arguments)
{
    /* Long context is cut, so that the cause still fits. */
    char context[sizeof failure->message * 5 / 8];
    vsnprintf(context, sizeof context, format, arguments);
    return fail(failure, kind, "%s: %s", context, cause);
}

bool fail_errno(struct failure *failure, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fail_because(failure, FAILURE_SYSTEM, strerror(errno), format, arguments);
    va_end(arguments);
    return false;
}

bool fail_within(struct failure *failure, const char *format, ...)
{
    struct failure cause = *failure;
    va_list arguments;
    va_start(arguments, format);
    fail_because(failure, cause.kind, cause.message, format, arguments);
    va_end(arguments);
    return false;
}

const char *failure_kind_name(enum failure_kind kind)
{
    switch (kind) {
#define X(name, code, word)                                                                        \
    case FAILURE_##name:                                                                           \
        return word;
        FAILURE_KINDS(X)
#undef X
    }
    return "system";
}
