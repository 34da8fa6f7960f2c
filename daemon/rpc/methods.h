/* Every method. Each is described beside its handler. */
#pragma once

#include "call.h"

#define METHODS(X)                                                                                 \
    X(job_submit)                                                                                  \
    X(job_submit_many)                                                                             \
    X(job_take)                                                                                    \
    X(job_await)                                                                                   \
    X(job_get)                                                                                     \
    X(job_output)                                                                                  \
    X(job_input)                                                                                   \
    X(job_watch)                                                                                   \
    X(job_select)                                                                                  \
    X(job_list)                                                                                    \
    X(job_overview)                                                                                \
    X(job_retry)                                                                                   \
    X(job_cancel)                                                                                  \
    X(job_hold)                                                                                    \
    X(job_release)                                                                                 \
    X(job_suspend)                                                                                 \
    X(job_resume)                                                                                  \
    X(job_signal)                                                                                  \
    X(job_set)                                                                                     \
    X(job_clean)                                                                                   \
    X(pool_create)                                                                                 \
    X(pool_set)                                                                                    \
    X(pool_get)                                                                                    \
    X(pool_list)                                                                                   \
    X(pool_pause)                                                                                  \
    X(pool_resume)                                                                                 \
    X(pool_prestart)                                                                               \
    X(pool_shutdown)                                                                               \
    X(pool_await)                                                                                  \
    X(pool_remove)                                                                                 \
    X(daemon_info)                                                                                 \
    X(daemon_reload)                                                                               \
    X(daemon_shutdown)                                                                             \
    X(client_hello)                                                                                \
    X(events_subscribe)

#define X(name) extern const struct method method_##name;
METHODS(X)
#undef X
