#include "cgroup.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    WALK_DESCRIPTORS = 8,
};

bool cgroup_make(const char *group)
{
    /* Runtimes read their limits here to size their heaps, whatever user they run as. */
    return mkdir(group, 0755) == 0 ? chmod(group, 0755) == 0 : errno == EEXIST;
}

static int remove_folder(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    return kind == FTW_DP ? rmdir(path) : 0;
}

bool cgroup_remove(const char *group)
{
    return rmdir(group) == 0 || errno == ENOENT ||
           nftw(group, remove_folder, WALK_DESCRIPTORS, FTW_DEPTH | FTW_PHYS) == 0;
}

static int open_file(const char *group, const char *file, int flags)
{
    AUTO_FREE char *path = xasprintf("%s/%s", group, file);
    return open(path, flags | O_CLOEXEC);
}

bool cgroup_write(const char *group, const char *file, const char *format, ...)
{
    int descriptor = open_file(group, file, O_WRONLY);
    if (descriptor < 0)
        return false;
    va_list arguments;
    va_start(arguments, format);
    bool written = vdprintf(descriptor, format, arguments) > 0;
    va_end(arguments);
    close(descriptor);
    return written;
}

bool cgroup_read(const char *group, const char *file, char text[CGROUP_TEXT_BYTES])
{
    int descriptor = open_file(group, file, O_RDONLY);
    if (descriptor < 0)
        return false;
    ssize_t size = read(descriptor, text, CGROUP_TEXT_BYTES - 1);
    close(descriptor);
    text[size < 0 ? 0 : size] = '\0';
    return size >= 0;
}

int64_t cgroup_number(const char *group, const char *file, const char *key)
{
    char text[CGROUP_TEXT_BYTES], *rest = text;
    size_t length = strlen(key);
    if (!cgroup_read(group, file, text))
        return 0;
    for (const char *line; (line = strsep(&rest, "\n"));)
        if (length == 0 || (strncmp(line, key, length) == 0 && line[length] == ' '))
            return strtoll(line + length, NULL, 10);
    return 0;
}
