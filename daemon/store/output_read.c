#include "internal.h"

#include "layout.h"
#include "tpool_limits.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

/* `piece->size` is -1 where no report fixes it. */
static bool read_file(int file, int64_t offset, bool may_open, struct output_piece *piece)
{
    struct stat status;
    if (fstat(file, &status) != 0)
        return false;
    if (piece->size > status.st_size) {
        errno = ENODATA;
        return false;
    }
    piece->size = piece->size < 0 ? status.st_size : piece->size;
    int64_t left = MAX(0, piece->size - offset);
    if (may_open && left > LIMIT_INLINE_OUTPUT_BYTES) {
        piece->file = file;
        return true;
    }
    size_t wanted = (size_t)MIN(left, LIMIT_OUTPUT_PIECE_BYTES);
    buffer_reserve(&piece->data, wanted);
    ssize_t count = wanted ? pread(file, piece->data.data, wanted, offset) : 0;
    piece->data.size = (size_t)MAX(0, count);
    return count >= 0;
}

void db_output_read(struct db *db, const struct job_record *record, int64_t attempt,
                    enum stream stream, int64_t offset, bool may_open, struct output_piece *piece)
{
    /* Of a lost attempt there is whatever reached the disk. */
    bool size_is_known =
        record->has_report && (record->report.state != JOB_LOST || record->output[stream].size);
    const struct buffer *small = &record->output[stream];
    *piece = (struct output_piece){.size = size_is_known ? record->report.sizes[stream] : -1,
                                   .file = -1};
    if (piece->size == (int64_t)small->size) {
        if (offset < piece->size)
            buffer_append(&piece->data, small->data + offset, (size_t)(piece->size - offset));
        return;
    }
    struct layout_path path = layout_output_file(record->id, attempt, stream);
    int file = open(path.text, O_RDONLY | O_CLOEXEC);
    if (file < 0 && errno == ENOENT && !size_is_known)
        piece->size = 0;
    else if (file < 0 || !read_file(file, offset, may_open, piece))
        db->failed = !fail_errno(&db->failure, "cannot read %s in the instance folder", path.text);
    if (file >= 0 && piece->file != file)
        close(file);
}
