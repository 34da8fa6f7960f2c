#include "layout.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

enum {
    JOBS_PER_FOLDER = 10000,
};

struct layout_path layout_output_folder(int64_t job)
{
    struct layout_path path;
    snprintf(path.text, sizeof path.text, LAYOUT_OUTPUT "/%" PRId64, job / JOBS_PER_FOLDER);
    return path;
}

struct layout_path layout_output_file(int64_t job, int64_t attempt, enum stream stream)
{
    struct layout_path path;
    snprintf(path.text, sizeof path.text, LAYOUT_OUTPUT "/%" PRId64 "/%" PRId64 ".%" PRId64 ".%s",
             job / JOBS_PER_FOLDER, job, attempt, stream_names[stream]);
    return path;
}

bool layout_boot_id(char id[40], struct failure *failure)
{
    static const char source[] = "/proc/sys/kernel/random/boot_id";
    int file = open(source, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return fail_errno(failure, "%s", source);
    bool whole = read(file, id, 36) == 36;
    close(file);
    id[36] = '\0';
    return whole || fail(failure, FAILURE_SYSTEM, "%s is cut short", source);
}
