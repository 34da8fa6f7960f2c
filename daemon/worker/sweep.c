/* The job's processes have passed to another parent, so they are known by their traces: the mark in
 * the environment, the job's pipes, and descent from or a session shared with one that is known. */
#include "sweep.h"

#include "clock.h"
#include "confine.h"
#include "environment.h"
#include "layout.h"
#include "process_table.h"
#include "tree.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

/* Start times are rounded down to a clock tick. */
#define TICK_SLACK (20 * MILLISECOND)
/* A pid is not given out again this soon, so such a member proves whose the session is. */
#define SESSION_PROOF SECOND

struct traces {
    int64_t begun; /* on the steady clock */
    struct link_report spawned;
    char *mark;
    uid_t owner;            /* 0 where the job ran as the worker does */
    struct buffer sessions; /* pid_t: those that had members of the job in the last round */
};

static void read_journal(struct worker *worker, const struct buffer *journal, struct traces *traces)
{
    struct recorder *recorder = &worker->recorder;
    for (;;) {
        CLEANUP(link_report_free) struct link_report report = {0};
        if (!journal_take(journal, &recorder->next, &report))
            return;
        recorder->sequence = report.sequence;
        if (report.kind == REPORT_BEGUN || report.kind == REPORT_ENDED) {
            job_free(worker->job);
            worker->job = NULL;
        }
        if (report.kind == REPORT_BEGUN) {
            struct link_order order = {.job = report.job, .attempt = report.attempt};
            buffer_append(&order.units, report.units.data, report.units.size);
            worker->job = job_new(&order);
            worker->job->outcome.started = report.started;
            *traces = (struct traces){.begun = report.uptime, .owner = (uid_t)report.owner};
        } else if (report.kind == REPORT_SPAWNED) {
            traces->spawned = (struct link_report){.pid = report.pid, .uptime = report.uptime};
            memcpy(traces->spawned.pipes, report.pipes, sizeof report.pipes);
        }
    }
}

static bool has_session(const struct buffer *sessions, pid_t session)
{
    for (size_t i = 0; i < sessions->size / sizeof session; i++)
        if (((const pid_t *)sessions->data)[i] == session)
            return true;
    return false;
}

static bool is_young(const struct traces *traces, const struct process *process)
{
    return process->started >= traces->begun - TICK_SLACK;
}

static bool proves_first_session(const struct traces *traces, const struct process *process)
{
    const struct link_report *spawned = &traces->spawned;
    return spawned->pid && process->session == spawned->pid &&
           process->started <= spawned->uptime + SESSION_PROOF;
}

static bool bears_trace(const struct traces *traces, const struct process *process)
{
    return has_session(&traces->sessions, process->session) ||
           proves_first_session(traces, process) ||
           process_has_variable(process->pid, traces->mark) ||
           process_holds_pipe(process->pid, traces->spawned.pipes);
}

/* A job makes sessions of its own and can join no other. So one with a member that is older than
 * the job is foreign, and only lent a process, as to a server that was passed the job's pipe.
 *
 * A user can lay any trace but the session that the worker made, so every other session must also
 * be the owner's alone. */
static bool is_foreign(const struct traces *traces, const struct process_table *table,
                       pid_t session)
{
    bool is_first = false, has_others = false;
    PROCESS_FOREACH(process, table) {
        if (process->session != session)
            continue;
        if (!is_young(traces, process))
            return true;
        is_first |= proves_first_session(traces, process);
        has_others |= traces->owner && process_is_anothers(process->pid, traces->owner);
    }
    return has_others && !is_first;
}

static void choose(struct traces *traces, struct process_table *table)
{
    PROCESS_FOREACH(process, table)
        process->chosen = is_young(traces, process) && bears_trace(traces, process);
    process_table_choose_descendants(table);
    traces->sessions.size = 0;
    PROCESS_FOREACH(process, table)
        if (process->chosen && !has_session(&traces->sessions, process->session) &&
            !is_foreign(traces, table, process->session))
            buffer_append(&traces->sessions, &process->session, sizeof process->session);
    PROCESS_FOREACH(process, table)
        process->chosen = has_session(&traces->sessions, process->session);
}

static void kill_remains(struct worker *worker, struct traces *traces)
{
    for (int64_t since = clock_steady();;) {
        CLEANUP(process_table_free) struct process_table table = {0};
        bool in_cgroup = confine_kill_remains(worker);
        bool read = process_table_read(&table);
        choose(traces, &table);
        AUTO_FREE char *names = process_table_name_chosen(&table);
        if (read && !names && !in_cgroup)
            return;
        PROCESS_FOREACH(process, &table)
            if (process->chosen)
                kill(-process->group, SIGKILL);
        int64_t now = clock_steady();
        AUTO_FREE char *note = tree_note_survivors(names, since, now);
        job_set_note(worker, worker->job, note);
        worker_wait(worker, NULL, 0, tree_next_kill(since, now));
    }
}

void sweep_run(struct worker *worker, const struct buffer *journal)
{
    struct traces traces = {0};
    read_journal(worker, journal, &traces);
    worker->leaving = true;
    struct job *job = worker->job;
    if (!job)
        return;
    char boot_id[40];
    struct failure failure;
    bool rebooted =
        layout_boot_id(boot_id, &failure) && strcmp(boot_id, worker->recorder.header.boot_id) != 0;
    if (!rebooted) {
        traces.mark = environment_mark(worker, job);
        kill_remains(worker, &traces);
        free(traces.mark);
        buffer_free(&traces.sessions);
    }
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++)
        capture_recover(&job->captures[stream]);
    job_settle(job, JOB_LOST,
               xstrdup(rebooted ? "the machine went down while it ran" : "its worker died"));
    job_conclude(worker, false);
}
