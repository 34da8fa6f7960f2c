#include "recorder.h"

#include "layout.h"
#include "tpool_limits.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    /* The records of one job, with both streams at their largest. */
    JOB_BYTES = STREAM_COUNT * LIMIT_INLINE_OUTPUT_BYTES + (8 << 10),
};

bool recorder_open(struct recorder *recorder, size_t limit, struct buffer *contents,
                   struct failure *failure)
{
    recorder->file = LINK_JOURNAL_DESCRIPTOR;
    if (fcntl(recorder->file, F_SETFD, FD_CLOEXEC) != 0 ||
        !journal_load(recorder->file, limit, contents))
        return fail_errno(failure, "cannot read the journal that tpoold passes down");
    if (journal_take_header(contents, &recorder->header, &recorder->first) != JOURNAL_VALID)
        return fail(failure, FAILURE_CONFLICT,
                    "the journal is not of this version of tpool; restart tpoold");
    recorder->next = recorder->first;
    return true;
}

bool recorder_append(struct recorder *recorder, struct link_report *report)
{
    if (recorder->file < 0)
        return true;
    report->sequence = ++recorder->sequence;
    if (report->kind == REPORT_ENDED) {
        size_t end = recorder->next.offset + report->outcome.size +
                     report->output[STREAM_STDOUT].size + report->output[STREAM_STDERR].size;
        recorder->full = report->urgent = end + JOB_BYTES > JOURNAL_BYTES;
        recorder->last_result = report->sequence;
    }
    CLEANUP(buffer_free) struct buffer bytes = {0};
    struct journal_cursor after = recorder->next;
    journal_put(&after, report, &bytes);
    ssize_t written = pwrite(recorder->file, bytes.data, bytes.size, (off_t)recorder->next.offset);
    if (written != (ssize_t)bytes.size) {
        if (written >= 0)
            errno = ENOSPC;
        warn("cannot write to the journal");
        return false;
    }
    recorder->next = after;
    return true;
}

bool recorder_make_room(struct recorder *recorder)
{
    if (recorder->stored >= recorder->last_result) {
        recorder->next = recorder->first;
        recorder->full = false;
    }
    return !recorder->full;
}

void recorder_sync(struct recorder *recorder)
{
    if (MAX(recorder->stored, recorder->synced) >= recorder->last_result)
        return;
    if (fdatasync(recorder->file) == 0 && path_sync(LAYOUT_WORKERS))
        recorder->synced = recorder->last_result;
    else
        warn("cannot sync the journal");
}

bool path_sync(const char *path)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    bool synced = fsync(file) == 0;
    close(file);
    return synced;
}
