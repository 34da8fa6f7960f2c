#include "process_table.h"

#include "id_set.h"
#include "quantity.h"
#include "strlist.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* As proc(5) numbers them. */
enum stat_field {
    STAT_PARENT = 4,
    STAT_GROUP = 5,
    STAT_SESSION = 6,
    STAT_THREADS = 20,
    STAT_STARTED = 22,
};

enum {
    NAMED_LIMIT = 3,
    READ_BYTES = 4096,
    /* One can miss a process whose parent or sibling goes at that moment. */
    WALKS = 2,
};

static bool read_entry(pid_t pid, const char *name, struct buffer *contents)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    char piece[READ_BYTES];
    for (ssize_t size; (size = read(file, piece, sizeof piece)) > 0;)
        buffer_append(contents, piece, (size_t)size);
    close(file);
    return contents->size > 0;
}

static bool read_process(pid_t pid, struct process *process)
{
    CLEANUP(buffer_free) struct buffer stat = {0};
    if (!read_entry(pid, "stat", &stat))
        return false;
    /* The name may hold anything, brackets too. */
    char *name = strchr(stat.data, '('), *name_end = strrchr(stat.data, ')');
    if (!name || !name_end || strlen(name_end) < 3)
        return false;
    char state = name_end[2], *rest = name_end + 3;
    int64_t fields[STAT_STARTED + 1];
    for (int field = STAT_PARENT; field <= STAT_STARTED; field++)
        fields[field] = strtoll(rest, &rest, 10);
    *process = (struct process){
        .pid = pid,
        .parent = (pid_t)fields[STAT_PARENT],
        .group = (pid_t)fields[STAT_GROUP],
        .session = (pid_t)fields[STAT_SESSION],
        .started = fields[STAT_STARTED] * (SECOND / sysconf(_SC_CLK_TCK)),
        .dead = (state == 'Z' || state == 'X') && fields[STAT_THREADS] <= 1,
    };
    snprintf(process->name, sizeof process->name, "%.*s", (int)(name_end - name - 1), name + 1);
    return true;
}

static int compare_pids(const void *a, const void *b)
{
    return ((const struct process *)a)->pid - ((const struct process *)b)->pid;
}

/* Adds the numbers that name a folder's entries. */
static bool list_numbered(const char *path, struct id_set *numbers)
{
    DIR *folder = opendir(path);
    if (!folder)
        return false;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        int64_t number = strtoll(entry->d_name, NULL, 10);
        if (number > 0)
            id_set_add(numbers, number);
    }
    closedir(folder);
    return true;
}

static void fill(struct process_table *table, struct id_set *pids)
{
    struct buffer all = {0};
    struct process process;
    pid_t own = getpid();
    id_set_normalize(pids);
    for (size_t i = 0; i < pids->count; i++)
        for (int64_t pid = pids->ranges[i].first; pid <= pids->ranges[i].last; pid++)
            if (pid != own && read_process((pid_t)pid, &process))
                buffer_append(&all, &process, sizeof process);
    *table = (struct process_table){(struct process *)all.data, all.size / sizeof process};
}

bool process_table_read(struct process_table *table)
{
    CLEANUP(id_set_free) struct id_set pids = {0};
    bool listed = list_numbered("/proc", &pids);
    fill(table, &pids);
    return listed;
}

/* Appends their pids, each with a blank after it. Every thread has children of its own. */
static void read_children(pid_t pid, struct buffer *children)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task", pid);
    CLEANUP(id_set_free) struct id_set threads = {0};
    list_numbered(path, &threads);
    for (size_t i = 0; i < threads.count; i++) {
        for (int64_t id = threads.ranges[i].first; id <= threads.ranges[i].last; id++) {
            snprintf(path, sizeof path, "task/%d/children", (pid_t)id);
            read_entry(pid, path, children);
        }
    }
}

static void list_descendants(struct id_set *pids)
{
    CLEANUP(buffer_free) struct buffer found = {0};
    read_children(getpid(), &found);
    for (size_t at = 0; at < found.size; at += strcspn(found.data + at, " ") + 1) {
        pid_t pid = (pid_t)strtol(found.data + at, NULL, 10);
        id_set_add(pids, pid);
        read_children(pid, &found);
    }
}

void process_table_read_own(struct process_table *table)
{
    /* A kernel may be built without these lists. */
    if (access("/proc/thread-self/children", R_OK) != 0) {
        process_table_read(table);
        return;
    }
    CLEANUP(id_set_free) struct id_set pids = {0};
    for (int walk = 0; walk < WALKS; walk++)
        list_descendants(&pids);
    fill(table, &pids);
}

void process_table_choose_descendants(struct process_table *table)
{
    pid_t own = getpid();
    for (bool grew = true; grew;) {
        grew = false;
        PROCESS_FOREACH(process, table) {
            const struct process *parent =
                bsearch(&(struct process){.pid = process->parent}, table->processes, table->count,
                        sizeof *process, compare_pids);
            if (!process->chosen && (process->parent == own || (parent && parent->chosen)))
                process->chosen = grew = true;
        }
    }
}

char *process_table_name_chosen(const struct process_table *table)
{
    struct buffer names = {0};
    char piece[64];
    int count = 0;
    PROCESS_FOREACH(process, table) {
        if (!process->chosen || process->dead || ++count > NAMED_LIMIT)
            continue;
        snprintf(piece, sizeof piece, "%s%s (pid %d)", count > 1 ? ", " : "", process->name,
                 process->pid);
        buffer_append(&names, piece, strlen(piece));
    }
    if (count > NAMED_LIMIT) {
        snprintf(piece, sizeof piece, " and %d more", count - NAMED_LIMIT);
        buffer_append(&names, piece, strlen(piece));
    }
    return names.data;
}

void process_table_free(struct process_table *table)
{
    free(table->processes);
    *table = (struct process_table){0};
}

/* Goes by the links' texts, since to stat another process's files may hang. */
bool process_holds_pipe(pid_t pid, const int64_t pipes[STREAM_COUNT])
{
    static const char prefix[] = "pipe:[";
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd", pid);
    DIR *folder = opendir(path);
    if (!folder)
        return false;
    bool holds = false;
    for (const struct dirent *entry; !holds && (entry = readdir(folder));) {
        char target[32] = "";
        if (readlinkat(dirfd(folder), entry->d_name, target, sizeof target - 1) < 0 ||
            strncmp(target, prefix, strlen(prefix)) != 0)
            continue;
        int64_t inode = strtoll(target + strlen(prefix), NULL, 10);
        holds = inode == pipes[STREAM_STDOUT] || inode == pipes[STREAM_STDERR];
    }
    closedir(folder);
    return holds;
}

bool process_has_variable(pid_t pid, const char *variable)
{
    CLEANUP(buffer_free) struct buffer environment = {0};
    return read_entry(pid, "environ", &environment) && strlist_has(&environment, variable);
}

bool process_is_anothers(pid_t pid, uid_t uid)
{
    static const char label[] = "\nUid:";
    CLEANUP(buffer_free) struct buffer status = {0};
    /* The kernel escapes a newline in the process's name, which comes before. */
    const char *line = read_entry(pid, "status", &status) ? strstr(status.data, label) : NULL;
    return line && strtoul(line + strlen(label), NULL, 10) != uid;
}
