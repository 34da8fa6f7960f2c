#include "tree.h"

#include "clock.h"
#include "job.h"
#include "process_table.h"
#include "warm_program.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* Most trees are one process group and gone by then, which spares a walk through /proc. */
#define GROUP_HEAD_START (20 * MILLISECOND)
#define KILL_PATIENCE SECOND
#define PROCESS_RETRY (250 * MILLISECOND)
#define PROCESS_PATIENCE (60 * SECOND)
#define EXIT_LAG (20 * MILLISECOND)

enum {
    STOP_ROUNDS = 3,
};

static int64_t pipe_inode(int descriptor)
{
    struct stat status;
    return fstat(descriptor, &status) == 0 && S_ISFIFO(status.st_mode) ? (int64_t)status.st_ino : 0;
}

/* A passing lack of processes must not fail a whole queue, job after job. The wait has an end since
 * it may be the workers themselves that use up the limit. */
static pid_t start_leader(struct spawn *spawn, struct worker *worker)
{
    struct job *job = worker->job;
    pid_t leader = spawn_start(spawn);
    if (leader >= 0 || !job)
        return leader;
    int64_t until = clock_steady() + PROCESS_PATIENCE;
    while (leader < 0 && !job_is_settled(job) && clock_steady() < until) {
        AUTO_FREE char *cause = spawn_explain(spawn);
        job_set_note(worker, job, cause);
        worker_wait(worker, NULL, 0, clock_steady() + PROCESS_RETRY);
        job_obey_stop(worker, job, NULL);
        if (job_is_settled(job))
            break;
        spawn->failed = SPAWN_FINE;
        leader = spawn_start(spawn);
    }
    return leader;
}

/* Not before the leader has exited, or the end of its output would be a wake-up of its own. */
static void close_output(struct tree *tree)
{
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++)
        descriptor_close(&tree->output_ends[stream]);
}

void tree_start(struct tree *tree, struct worker *worker)
{
    struct spawn *spawn = &tree->spawn;
    int input = spawn->input;
    tree->output_ends[STREAM_STDOUT] = spawn->output;
    tree->output_ends[STREAM_STDERR] = spawn->errors == spawn->output ? -1 : spawn->errors;
    tree->term_due = tree->kill_due = NEVER;
    tree->spared = worker->warm ? worker->warm->keeper.pid : 0;
    tree->pipes[STREAM_STDOUT] = pipe_inode(spawn->output);
    tree->pipes[STREAM_STDERR] = pipe_inode(spawn->errors);
    tree->leader = spawn->failed ? -1 : start_leader(spawn, worker);
    tree->exited = tree->leader < 0;
    tree->empty = tree->exited && (tree->group_only || !worker->has_leftovers);
    if (!tree->exited && worker->job) {
        struct link_report spawned = {
            .kind = REPORT_SPAWNED,
            .pid = tree->leader,
            .uptime = clock_steady(),
            .pipes = {tree->pipes[STREAM_STDOUT], tree->pipes[STREAM_STDERR]}};
        recorder_append(&worker->recorder, &spawned);
    }
    descriptor_close(&input);
    if (tree->exited)
        close_output(tree);
}

static int64_t microseconds(struct timeval time)
{
    return time.tv_sec * SECOND + time.tv_usec;
}

static void reap(struct tree *tree)
{
    int status;
    struct rusage usage;
    pid_t pid;
    while ((pid = wait4(-1, &status, WNOHANG, &usage)) > 0) {
        tree->cpu_time += microseconds(usage.ru_utime) + microseconds(usage.ru_stime);
        tree->peak_memory = MAX(tree->peak_memory, usage.ru_maxrss * INT64_C(1024));
        if (pid == tree->leader && !tree->exited) {
            tree->exited = true;
            tree->status = status;
            close_output(tree);
        }
    }
    tree->empty = pid < 0 || (tree->group_only && tree->exited);
}

static void read_members(const struct tree *tree, struct process_table *table)
{
    process_table_read_own(table);
    PROCESS_FOREACH(process, table)
        if (process->pid == tree->spared)
            process->parent = 0;
    process_table_choose_descendants(table);
    PROCESS_FOREACH(process, table)
        if (tree->group_only && process->group != tree->leader)
            process->chosen = false;
}

/* A stopped process acts on TERM only once it is continued. */
static void send_signal(pid_t target, int signal, bool ending)
{
    kill(target, signal);
    if (ending)
        kill(target, SIGCONT);
}

/* Returns the group, or 0: once its leader is reaped, its number may come to mean another. */
static pid_t signal_group(const struct tree *tree, int signal, bool ending)
{
    if (tree->exited)
        return 0;
    send_signal(-tree->leader, signal, ending);
    return tree->leader;
}

static void signal_others(const struct tree *tree, pid_t group, int signal, bool ending)
{
    CLEANUP(process_table_free) struct process_table table = {0};
    read_members(tree, &table);
    PROCESS_FOREACH(process, &table)
        if (process->chosen && process->group != group)
            send_signal(process->pid, signal, ending);
}

void tree_signal(const struct tree *tree, int signal)
{
    pid_t group = signal_group(tree, signal, false);
    /* What forks between the reading of /proc and its signal is caught by a later round. */
    for (int round = 0; round < (signal == SIGSTOP ? STOP_ROUNDS : 1); round++)
        signal_others(tree, group, signal, false);
}

void tree_stop(struct tree *tree, int64_t grace)
{
    int64_t now = clock_steady();
    if (!tree->killing_since)
        tree->kill_due = MIN(tree->kill_due, now + grace);
    if (tree->stopping)
        return;
    tree->stopping = true;
    tree->termed_group = signal_group(tree, SIGTERM, true);
    tree->term_due = tree->termed_group ? now + GROUP_HEAD_START : now;
}

int64_t tree_next_kill(int64_t since, int64_t now)
{
    return now + MIN(SECOND, MAX(5 * MILLISECOND, now - since));
}

char *tree_note_survivors(const char *names, int64_t since, int64_t now)
{
    if (now - since < KILL_PATIENCE)
        return NULL;
    return xasprintf("cannot kill %s", names ? names : "a process that is hidden from its user");
}

static void kill_members(struct tree *tree, int64_t now)
{
    bool first = !tree->killing_since;
    if (first)
        tree->killing_since = now;
    tree->term_due = NEVER;
    tree->kill_due = tree_next_kill(tree->killing_since, now);
    if (signal_group(tree, SIGKILL, false) && first)
        return;
    CLEANUP(process_table_free) struct process_table table = {0};
    read_members(tree, &table);
    PROCESS_FOREACH(process, &table) {
        if (!process->chosen)
            continue;
        /* By group as well, since a process that keeps forking and exiting outruns any list. */
        if (process->session != getsid(0))
            kill(-process->group, SIGKILL);
        kill(process->pid, SIGKILL);
    }
    AUTO_FREE char *names = process_table_name_chosen(&table);
    free(tree->survivors);
    tree->survivors = tree_note_survivors(names, tree->killing_since, now);
}

int64_t tree_advance(struct tree *tree, struct worker *worker)
{
    if (worker->child_exited) {
        worker->child_exited = false;
        reap(tree);
    }
    if (!tree->stopping || tree->empty)
        return NEVER;
    int64_t now = clock_steady();
    if (now >= tree->kill_due) {
        kill_members(tree, now);
    } else if (now >= tree->term_due) {
        tree->term_due = NEVER;
        signal_others(tree, tree->termed_group, SIGTERM, true);
    }
    return MIN(tree->term_due, tree->kill_due);
}

char *tree_name_pipe_holders(const struct tree *tree)
{
    CLEANUP(process_table_free) struct process_table table = {0};
    read_members(tree, &table);
    PROCESS_FOREACH(process, &table)
        if (process->chosen && !tree->spawn.terminal)
            process->chosen = process_holds_pipe(process->pid, tree->pipes);
    AUTO_FREE char *names = process_table_name_chosen(&table);
    return xasprintf("the command has exited, but its output is held open by %s",
                     names ? names : "a process outside the job");
}

char *tree_explain(const struct tree *tree)
{
    if (tree->spawn.failed)
        return spawn_explain(&tree->spawn);
    if (WIFEXITED(tree->status))
        return tree->status ? xasprintf("exited with %d", WEXITSTATUS(tree->status)) : NULL;
    const char *name = sigabbrev_np(WTERMSIG(tree->status));
    return name ? xasprintf("killed by SIG%s", name)
                : xasprintf("killed by signal %d", WTERMSIG(tree->status));
}

void tree_finish(struct tree *tree, struct worker *worker)
{
    spawn_forget();
    /* A process closes its pipes a moment before it can be reaped. */
    int64_t until = clock_steady() + EXIT_LAG;
    while (!tree->empty && clock_steady() < until) {
        worker_wait(worker, NULL, 0, until);
        tree_advance(tree, worker);
    }
    free(tree->survivors);
    tree->survivors = NULL;
    if (!tree->group_only)
        worker->has_leftovers = !tree->empty;
}
