/* What the daemon and a worker say to each other. A stream is a run of frames, each a 32-bit
 * little-endian length and a packed record. Nothing here does I/O, so any descriptors will do.
 *
 * Kinds and rows are stored: add at the end. A reader passes over those that it does not know. */
#pragma once

#include "attempt.h"
#include "job_limits.h"

enum {
    /* Of the link and the journal. It rises only when an older reader would go wrong. */
    LINK_VERSION = 1,
    LINK_LENGTH_BYTES = 4,
    LINK_FRAME_LIMIT = 64 << 20,
};

/* What a worker finds open when it starts. */
enum {
    LINK_JOURNAL_DESCRIPTOR = 3, /* locked; a lone hook has a pipe here, which closes at its end */
    LINK_LISTENER_DESCRIPTOR = 4,
    LINK_OFFERS_DESCRIPTOR = 5, /* holds at most one RUN, for whichever side reads it first */
};

#define LINK_SWEEP_FLAG "--sweep"
#define LINK_HOLD_FLAG "--hold"
#define LINK_REMOTE_FLAG "--remote"
#define LINK_HOOK_FLAG "--hook"

enum order_kind {
    ORDER_RUN = 1,
    ORDER_CANCEL,
    ORDER_SIGNAL,
    ORDER_SUSPEND,
    ORDER_WATCH,
    ORDER_INPUT,
    ORDER_STORED,
    ORDER_RETIRE,
    ORDER_WELCOME, /* from a relay: `data` is a journal's header, which names the worker */
    ORDER_CONFIRM, /* from a relay: it has stored the output up to `seen` */
};

/* From the daemon. */
struct link_order {
    uint64_t given;
    int64_t kind, job;
    int64_t stored; /* on any kind: the results up to this sequence number are safe */

    /* RUN */
    int64_t attempt, slot;
    struct buffer units, spec;
    bool new_env; /* else that of this link's previous RUN holds */
    struct buffer env, pool_env;
    char *identity; /* with `env`: whom to run as, where that is not as the worker does */
    bool has_nice;
    int64_t nice, pool_timeout, hook_timeout;
    char *on_start, *on_end, *warm;
    struct job_limits pool_limits;

    int64_t grace;              /* CANCEL */
    int64_t signal;             /* SIGNAL */
    bool suspended;             /* SUSPEND */
    int64_t seen[STREAM_COUNT]; /* WATCH */

    /* INPUT */
    int64_t offset;
    struct buffer data;
    bool end;
};

enum report_kind {
    REPORT_HELLO = 1,
    REPORT_BEGUN,   /* in the journal only */
    REPORT_SPAWNED, /* in the journal only */
    REPORT_ENDED,   /* in the journal, then on the link */
    REPORT_LEFT,    /* in the journal only */
    REPORT_NOTE,
    REPORT_OUTPUT,
    REPORT_INPUT_TAKEN,
    REPORT_PLACED,  /* from a remote worker, and from its relay */
    REPORT_PRINTED, /* from a remote worker: `output` has the next bytes of a stream */
    REPORT_LOG,     /* from a remote worker: `data` is for the log of hooks */
};

/* From a worker. */
struct link_report {
    uint64_t given;
    int64_t kind, job, attempt;
    int64_t sequence; /* of a journal record: from 1, and never reused by that journal */

    int64_t version; /* HELLO */
    int64_t pid;     /* HELLO: the worker's. SPAWNED: the new process's */
    int64_t uptime;  /* BEGUN and SPAWNED: the steady clock */

    /* BEGUN */
    int64_t slot, started;
    int64_t owner; /* the uid of the order's `identity`, or 0 */
    struct buffer units;

    int64_t pipes[STREAM_COUNT]; /* SPAWNED: inode numbers, or 0 */

    /* ENDED */
    struct buffer outcome; /* a packed attempt */
    struct buffer output[STREAM_COUNT];
    bool urgent, retiring;

    char *text;     /* NOTE, and LEFT where the worker was not asked to */
    bool suspended; /* NOTE */

    /* INPUT_TAKEN */
    int64_t offset;
    bool closed;

    /* PLACED. Until there is a `node`, `text` has what the launcher says. From a relay, `uptime` is
     * the end of the allocation. */
    char *node, *allocation;
    int64_t time_left, patience; /* as the remote worker came up */

    struct buffer data; /* LOG */
};

extern const struct field_table link_order_table, link_report_table;

enum link_status {
    LINK_WHOLE,
    LINK_PARTIAL,
    LINK_BROKEN,
};

/* Appends one frame. */
void link_put(const struct field_table *table, const void *record, struct buffer *out);
/* Measures the frame that `data` starts with, its length bytes included. */
enum link_status link_measure(const char *data, size_t size, size_t *frame_size);
/* Reads the frame at `*at` and moves past it. `record` must be empty, and stays so unless the frame
 * was whole. */
enum link_status link_take(const struct field_table *table, const struct buffer *stream, size_t *at,
                           void *record);

void link_order_free(struct link_order *order);
void link_report_free(struct link_report *report);
