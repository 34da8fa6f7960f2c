#include "capture.h"

#include "channel.h"
#include "layout.h"
#include "tpool_limits.h"
#include "worker.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum {
    SHORTEST_READ = 4 << 10,
    LONGEST_READ = 64 << 10,
    WIDE_PIPE_BYTES = 256 << 10,
    ROOM_CHECK_BYTES = 1 << 20,
    WRITE_BACK_BYTES = 8 << 20,
    UNCONFIRMED_BYTES = 1 << 20,
};

struct capture capture_make(int64_t job, int64_t attempt, enum stream stream)
{
    return (struct capture){
        .job = job, .attempt = attempt, .stream = stream, .source = -1, .file = -1};
}

static struct layout_path path_of(const struct capture *capture)
{
    return layout_output_file(capture->job, capture->attempt, capture->stream);
}

/* A long stream gets a wider pipe, and reaches the disk while the job still runs. */
static void speed_up(struct capture *capture)
{
    int64_t from = capture->writing_back_from;
    if (capture->written - from < WRITE_BACK_BYTES)
        return;
    if (from == 0)
        fcntl(capture->source, F_SETPIPE_SZ, WIDE_PIPE_BYTES);
    sync_file_range(capture->file, from, capture->written - from, SYNC_FILE_RANGE_WRITE);
    capture->writing_back_from = capture->written;
}

/* Not by splice, which locks the pipe while it writes, so that the job cannot fill it meanwhile. */
bool capture_read(struct capture *capture, int64_t allowed)
{
    struct buffer *held = &capture->held;
    size_t room = (size_t)MIN(LONGEST_READ, MAX(SHORTEST_READ, 4 * capture->size));
    buffer_reserve(held, room);
    ssize_t got = read(capture->source, held->data + held->size, room);
    if (got <= 0) {
        capture->open = false;
        return true;
    }
    int64_t kept = MIN(got, allowed);
    held->size += (size_t)kept;
    capture->size += kept;
    return kept == got;
}

void capture_add(struct capture *capture, const char *data, size_t size)
{
    buffer_append(&capture->held, data, size);
    capture->size += (int64_t)size;
}

bool capture_is_ahead(const struct capture *capture)
{
    return capture->channel && capture->written - capture->confirmed >= UNCONFIRMED_BYTES;
}

bool capture_is_large(const struct capture *capture)
{
    return capture->size > LIMIT_INLINE_OUTPUT_BYTES;
}

bool disk_has_room(const char *folder)
{
    struct statvfs disk;
    /* Some file systems state no size at all. */
    return statvfs(folder, &disk) != 0 || disk.f_blocks == 0 ||
           (uint64_t)disk.f_bavail * disk.f_frsize >= LAYOUT_FREE_SPACE_FLOOR;
}

static bool create_file(struct capture *capture)
{
    const int flags = O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC;
    capture->file = open(path_of(capture).text, flags, 0600);
    if (capture->file < 0 && errno == ENOENT &&
        (mkdir(layout_output_folder(capture->job).text, 0700) == 0 || errno == EEXIST))
        capture->file = open(path_of(capture).text, flags, 0600);
    return capture->file >= 0;
}

static void send_to_relay(struct capture *capture)
{
    size_t missing = (size_t)(capture->size - capture->written);
    struct link_report printed = {.kind = REPORT_PRINTED, .job = capture->job};
    printed.output[capture->stream] =
        (struct buffer){capture->held.data + capture->held.size - missing, missing};
    channel_send(capture->channel, &link_report_table, &printed);
    capture->written = capture->size;
    if (capture_is_large(capture))
        capture->held.size = 0;
}

int capture_flush(struct capture *capture)
{
    if (capture->channel && capture->written < capture->size)
        send_to_relay(capture);
    if (capture->written == capture->size)
        return 0;
    if (capture->size > capture->room_until) {
        if (!disk_has_room(LAYOUT_OUTPUT))
            return ENOSPC;
        capture->room_until = capture->size + ROOM_CHECK_BYTES;
    }
    if (capture->file < 0 && !create_file(capture))
        return errno;
    while (capture->written < capture->size) {
        size_t missing = (size_t)(capture->size - capture->written);
        ssize_t size =
            write(capture->file, capture->held.data + capture->held.size - missing, missing);
        if (size < 0)
            return errno;
        capture->written += size;
    }
    if (capture_is_large(capture))
        capture->held.size = 0;
    speed_up(capture);
    return 0;
}

const char *capture_explain_wait(int error)
{
    if (error == EDQUOT)
        return "its output waits for room: the disk quota is used up";
    return error == ENOSPC ? "its output waits for room: the disk is full" : NULL;
}

int capture_seal(struct capture *capture)
{
    if (!capture_is_large(capture))
        return 0;
    capture_flush(capture);
    if (capture->channel)
        return 0;
    if (capture->written <= LIMIT_INLINE_OUTPUT_BYTES) {
        capture->size = capture->held.size = LIMIT_INLINE_OUTPUT_BYTES;
        return 0;
    }
    capture->size = capture->written;
    buffer_free(&capture->held);
    bool synced = fdatasync(capture->file) == 0 &&
                  path_sync(layout_output_folder(capture->job).text) && path_sync(LAYOUT_OUTPUT);
    return synced ? 0 : errno;
}

void capture_recover(struct capture *capture)
{
    struct stat status;
    capture->file = open(path_of(capture).text, O_RDONLY | O_CLOEXEC);
    if (capture->file < 0 || fstat(capture->file, &status) != 0)
        return;
    if (status.st_size > LIMIT_INLINE_OUTPUT_BYTES) {
        capture->size = capture->written = status.st_size;
        return;
    }
    capture->source = capture->file;
    for (capture->open = true; capture->open && !capture_is_large(capture);)
        capture_read(capture, NEVER);
    capture->source = -1;
}

void capture_free(struct capture *capture)
{
    if (capture->file >= 0 && !capture_is_large(capture))
        unlink(path_of(capture).text);
    descriptor_close(&capture->file);
    descriptor_close(&capture->source);
    buffer_free(&capture->held);
}
