/* What is where in the instance folder, which is the working directory of the daemon and of its
 * workers. */
#pragma once

#include "attempt.h"

#define LAYOUT_STORE "store.db"
#define LAYOUT_STORE_LOG LAYOUT_STORE "-wal"
#define LAYOUT_RESERVE "reserve"
#define LAYOUT_CONFIG_LINK "last-config"
#define LAYOUT_WORKERS "workers"
#define LAYOUT_OUTPUT "output"
#define LAYOUT_HOOK_LOG "hooks.log"

/* Workers stop taking output when less than this is free, so that the store can go on. */
#define LAYOUT_FREE_SPACE_FLOOR (INT64_C(64) << 20)

struct layout_path {
    char text[96];
};

/* The folder that holds a job's output files, made by the first worker that needs it. */
struct layout_path layout_output_folder(int64_t job);
struct layout_path layout_output_file(int64_t job, int64_t attempt, enum stream stream);
/* This boot's id, as the kernel gives it. */
bool layout_boot_id(char id[40], struct failure *failure);
