/* What the daemon owes a service manager: readiness, a status line, and a log in its form. Without
 * one, all but the log does nothing. */
#pragma once

#include "core.h"

#include <uv.h>

struct service_counts {
    int64_t running, queued, waiting;
    bool draining;
};

struct service {
    bool is_watched;
    struct service_counts told;
    uv_timer_t pause;
};

/* Sets `listener` to the socket that systemd passed, or to -1. */
bool service_take_listener(int *listener, struct failure *failure);
void service_ready(struct service *service, uv_loop_t *loop, const struct core *core);
/* Call before the loop sleeps. */
void service_turn(struct service *service, const struct core *core);
void service_stopping(const struct core *core);

/* A line on stderr. */
void service_log_trouble(const char *line);
/* A line that only the journal gets. */
PRINTF_LIKE(1) void service_log_event(const char *format, ...);
