/* Takes the results of watched jobs as they end, and prints them in the order wanted. */
#pragma once

#include "id_set.h"
#include "progress.h"
#include "session.h"

enum {
    FAILURES_NAMED = 10,
};

struct collector {
    bool as_completed, any, quiet, json;
    bool is_urgent;  /* a result is acted on, so none may wait for company */
    bool is_closed;  /* print no more */
    int64_t give_up; /* by clock_steady(); 0 for never */

    struct progress progress;
    bool has_given_up;
    int64_t winner;        /* the first job to succeed */
    struct id_set order;   /* every job; not sorted */
    struct id_set failed;  /* the jobs that did not succeed */
    json_t *first_failure; /* by `order` */
    json_t *failures;      /* the earliest few that did not succeed, by time */

    bool is_shuffled; /* `order` is not by rising id */
    size_t first_failure_range;
    size_t due_range; /* with `due_offset`, the next job to print */
    int64_t due_offset;
    json_t *held; /* results that came before their turn, by id */
    size_t held_bytes;
    struct tpool_future *take;
    int64_t take_at;
};

/* Appends a watched job to the order. */
void collector_expect(struct collector *collector, int64_t id);
/* Prints what has come and asks for more. Returns when to call again at the latest. */
int64_t collector_advance(struct collector *collector);
/* Says what failed, and the command that runs it again. */
void collector_summarize(struct collector *collector);
void collector_free(struct collector *collector);

static inline int64_t collector_unfinished(const struct collector *collector)
{
    return collector->progress.total - collector->progress.finished;
}
