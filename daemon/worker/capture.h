/* One stream of a job's output. While it is small all of it is in memory, and its file, if it has
 * one, is only for those who follow it. */
#pragma once

#include "attempt.h"
#include "quantity.h"

#define CAPTURE_DISK_RETRY (500 * MILLISECOND)

struct capture {
    int64_t job, attempt;
    enum stream stream;
    int source; /* a pipe or a terminal */
    bool open;  /* more may come from `source` */
    int file;
    struct buffer held; /* the last bytes of the stream; at least those that the file lacks */
    int64_t size, written;
    int64_t room_until; /* how far the file may grow before free space is looked at again */
    int64_t writing_back_from;
    struct channel *channel; /* in a remote worker, which writes there and not to a file */
    int64_t confirmed;       /* how much of that its relay has stored */
};

struct capture capture_make(int64_t job, int64_t attempt, enum stream stream);
/* Reads once and keeps up to `allowed` bytes. False where more than that came. */
bool capture_read(struct capture *capture, int64_t allowed);
void capture_add(struct capture *capture, const char *data, size_t size);
/* Whether reading must wait for the relay to catch up. */
bool capture_is_ahead(const struct capture *capture);
bool capture_is_large(const struct capture *capture);
/* Brings the file up to date. Returns 0 or an errno; ENOSPC also below the floor of free space. */
int capture_flush(struct capture *capture);
/* A note on such an error where it may pass; else NULL. */
const char *capture_explain_wait(int error);
/* Gives up what a large stream could not write, and syncs the rest. Returns 0 or an errno. */
int capture_seal(struct capture *capture);
/* Takes up what a dead worker had written. */
void capture_recover(struct capture *capture);
/* Deletes the file of a small stream, so call it once the result is journalled. */
void capture_free(struct capture *capture);

/* Whether its disk is above the floor of free space. */
bool disk_has_room(const char *folder);
