/* A worker's journal: a magic text, the version, a header and then reports. The header and each
 * report are a checksum and a frame. Each checksum covers the one before it, so when a journal is
 * rewound and written over, what remains of the older records does not read as valid. */
#pragma once

#include "link.h"

enum {
    JOURNAL_BYTES = 256 << 10, /* allocated in advance, so that a full disk loses no result */
    JOURNAL_HEADER_LIMIT = 16 << 10,
};

struct journal_header {
    uint64_t given;
    char *pool;
    int64_t number;
    bool guest;
    char *boot_id;
    int64_t salt;
    char *directory, *instance_id;
    int64_t open_files;
    char *system_socket;      /* of a daemon that serves many users */
    char *cgroup;             /* the root of the instance's, or NULL */
    char *launcher, *program; /* of a relay: what it starts, and the path of tpoold-worker */
    int64_t owner;            /* whom the launcher runs as; 0 for the relay's own user */
};

/* The place of the next record, for a reader or a writer. */
struct journal_cursor {
    size_t offset;
    uint64_t checksum;
};

enum journal_status {
    JOURNAL_VALID,
    JOURNAL_BLANK, /* its header never reached the disk */
    JOURNAL_NEWER,
    JOURNAL_DAMAGED,
};

void journal_put_header(const struct journal_header *header, struct buffer *out);
/* Fills the empty `header`, which must be freed whatever the result. */
enum journal_status journal_take_header(const struct buffer *journal, struct journal_header *header,
                                        struct journal_cursor *first);
void journal_header_free(struct journal_header *header);

/* Appends the bytes that belong at the cursor, and moves it past them. */
void journal_put(struct journal_cursor *cursor, const struct link_report *report,
                 struct buffer *out);
/* Fills the empty `report`; false at the end of the valid records. */
bool journal_take(const struct buffer *journal, struct journal_cursor *cursor,
                  struct link_report *report);

/* Appends up to `limit` bytes from the start of an open journal. The only I/O here. */
bool journal_load(int file, size_t limit, struct buffer *journal);
/* "POOL-worker-NUMBER"; the caller frees it. */
char *journal_worker_name(const struct journal_header *header);
/* The name of its files without their suffix; the caller frees it. */
char *journal_stem(const struct journal_header *header);
