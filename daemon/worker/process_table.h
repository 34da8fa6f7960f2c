/* A snapshot of /proc, in which some processes are chosen. */
#pragma once

#include "attempt.h"

#include <sys/types.h>

struct process {
    pid_t pid, parent, group, session;
    int64_t started; /* on the steady clock, rounded down to a tick */
    bool dead;       /* only waits to be reaped */
    bool chosen;
    char name[16];
};

struct process_table {
    struct process *processes; /* by rising pid, without the caller */
    size_t count;
};

#define PROCESS_FOREACH(process, table)                                                            \
    for (struct process * (process) = (table)->processes;                                          \
         (process) && (process) < (table)->processes + (table)->count; (process)++)

bool process_table_read(struct process_table *table);
/* At least the caller's descendants, at a cost that does not grow with other processes. */
void process_table_read_own(struct process_table *table);
/* Adds the descendants of the caller and of all that are chosen. */
void process_table_choose_descendants(struct process_table *table);
/* The living chosen ones, as in "sleep (pid 12), cat (pid 13)", to be freed; or NULL. */
char *process_table_name_chosen(const struct process_table *table);
void process_table_free(struct process_table *table);

/* `pipes` are inode numbers, or 0. */
bool process_holds_pipe(pid_t pid, const int64_t pipes[STREAM_COUNT]);
/* By its real uid; false once it has gone. */
bool process_is_anothers(pid_t pid, uid_t uid);
/* `variable` is K=V. */
bool process_has_variable(pid_t pid, const char *variable);
