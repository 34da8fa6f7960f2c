/* The cgroup v2 tree that an instance was delegated, and the files of a cgroup.
 *
 *   ROOT/main           what was in ROOT, since a cgroup that has controllers can hold no process
 *   ROOT/workers/STEM   a worker, and its jobs that have no limits
 *   ROOT/limited/STEM   that worker's job, where it has some
 *
 * STEM is the name of the worker's journal. Calls that fail leave the cause in errno. */
#pragma once

#include "failure.h"

#include <stdint.h>

#define CGROUP_MAIN "main"
#define CGROUP_WORKERS "workers"
#define CGROUP_LIMITED "limited"

enum {
    CGROUP_TEXT_BYTES = 4096,
};

/* True too where it exists. */
bool cgroup_make(const char *group);
/* With all below it. Fails while a process lives there. */
bool cgroup_remove(const char *group);
PRINTF_LIKE(3) bool cgroup_write(const char *group, const char *file, const char *format, ...);
bool cgroup_read(const char *group, const char *file, char text[CGROUP_TEXT_BYTES]);
/* The number after `key` in a file of "KEY NUMBER" lines, or with "" a file's only number; or 0. */
int64_t cgroup_number(const char *group, const char *file, const char *key);
