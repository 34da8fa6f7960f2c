/* Writes the worker's journal. Records are not synced while a daemon is there to store them: after
 * a crash the page cache still has them, and after a power cut the daemon assumes the worst. */
#pragma once

#include "journal.h"

struct recorder {
    int file; /* -1 in a remote worker, which keeps no journal */
    struct journal_header header;
    struct journal_cursor first, next;
    int64_t sequence;
    int64_t last_result, stored, synced; /* sequence numbers */
    bool full;
};

/* Reads up to `limit` bytes of the journal into `contents`, and stands at its first record. */
bool recorder_open(struct recorder *recorder, size_t limit, struct buffer *contents,
                   struct failure *failure);
/* Gives the report its sequence number. A result that leaves no room for another becomes urgent. */
bool recorder_append(struct recorder *recorder, struct link_report *report);
/* False while a further job must wait for the daemon to store the results so far. */
bool recorder_make_room(struct recorder *recorder);
/* Syncs the results that the daemon has not stored. */
void recorder_sync(struct recorder *recorder);
/* Syncs a file or folder by its path. */
bool path_sync(const char *path);
