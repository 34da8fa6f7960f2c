#include "command.h"

#include "clock.h"
#include "environment.h"
#include "owner.h"
#include "strlist.h"
#include "tree.h"
#include "warm.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

/* A job that ends this soon after its first output makes no file. */
#define OUTPUT_HOLD (20 * MILLISECOND)
#define HOLDERS_DELAY (200 * MILLISECOND)
/* A shutdown signals processes one by one, so the worker's own signal may be just behind. */
#define SHUTDOWN_LAG (100 * MILLISECOND)

enum {
    /* More than empties a pipe, and an end to it where an outsider keeps writing. */
    DRAIN_READS = 512,
};

struct command {
    struct worker *worker;
    struct job *job;
    struct tree tree;
    int64_t timeout;
    int64_t deadline;  /* NEVER while suspended */
    int64_t time_left; /* while suspended */
    int64_t flush_due; /* NEVER before the first output */
    int disk_error;    /* why a large stream waits for room, or 0 */
    int64_t holders_due;
    char *holders;
    bool signalled; /* at the daemon's request */
};

static bool open_pipe(struct capture *capture, int *child_end)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    capture->source = ends[0];
    capture->open = true;
    *child_end = ends[1];
    return true;
}

static bool open_terminal(struct capture *capture, struct spawn *spawn)
{
    const int flags = O_RDWR | O_NOCTTY | O_CLOEXEC;
    capture->source = posix_openpt(flags);
    if (capture->source < 0 || unlockpt(capture->source) != 0)
        return false;
    spawn->output = spawn->errors = ioctl(capture->source, TIOCGPTPEER, flags);
    struct termios modes;
    if (spawn->output < 0 || tcgetattr(spawn->output, &modes) != 0)
        return false;
    /* Or each newline would gain a carriage return. */
    modes.c_oflag &= ~(tcflag_t)OPOST;
    capture->open = spawn->terminal = true;
    return tcsetattr(spawn->output, TCSANOW, &modes) == 0 &&
           ioctl(spawn->output, TIOCSWINSZ, &(struct winsize){.ws_row = 24, .ws_col = 80}) == 0;
}

static bool open_input(struct input *input, int *child_end)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    *child_end = ends[0];
    input->pipe = ends[1];
    return fcntl(input->pipe, F_SETFL, O_NONBLOCK) == 0;
}

static bool open_streams(struct job *job, struct spawn *spawn)
{
    if (job->spec.interactive && !open_input(&job->input, &spawn->input))
        return false;
    if (job->spec.tty)
        return open_terminal(&job->captures[STREAM_STDOUT], spawn);
    return open_pipe(&job->captures[STREAM_STDOUT], &spawn->output) &&
           open_pipe(&job->captures[STREAM_STDERR], &spawn->errors);
}

static bool give_streams(const struct spawn *spawn)
{
    return owner_give(spawn->input) && owner_give(spawn->output) && owner_give(spawn->errors);
}

static void stop(struct command *command, enum job_state state, char *reason)
{
    job_settle(command->job, state, reason);
    tree_stop(&command->tree, TREE_GRACE);
}

static void set_suspended(struct command *command, bool suspended, int64_t now)
{
    if (suspended && !command->job->suspended) {
        command->time_left = command->deadline - now;
        command->deadline = NEVER;
    } else if (!suspended && command->job->suspended && command->timeout) {
        command->deadline = now + command->time_left;
    }
    tree_signal(&command->tree, suspended ? SIGSTOP : SIGCONT);
    command->job->suspended = suspended;
}

static void obey_requests(struct command *command, int64_t now)
{
    struct job *job = command->job;
    job_obey_stop(command->worker, job, &command->tree);
    if (now >= command->deadline) {
        command->deadline = NEVER;
        stop(command, JOB_TIMED_OUT,
             xasprintf("passed its time limit of %s", duration_format(command->timeout).text));
    }
    for (; job->signals; job->signals &= job->signals - 1) {
        tree_signal(&command->tree, __builtin_ctzll(job->signals) + 1);
        command->signalled = true;
    }
    if (job->suspend_requested || (job->suspended && command->tree.stopping)) {
        job->suspend_requested = false;
        set_suspended(command, job->wants_suspended && !command->tree.stopping, now);
        job_send_note(command->worker, job);
    }
    if (input_feed(&job->input)) {
        struct link_report taken = {.kind = REPORT_INPUT_TAKEN,
                                    .job = job->order.job,
                                    .offset = job->input.taken,
                                    .closed = job->input.pipe < 0};
        uplink_send(&command->worker->uplink, &taken);
    }
}

static void read_output(struct command *command, struct capture *capture)
{
    const struct job *job = command->job;
    int64_t limit = job->spec.max_output ? job->spec.max_output : NEVER;
    int64_t so_far = job->captures[STREAM_STDOUT].size + job->captures[STREAM_STDERR].size;
    if (!capture_read(capture, limit - so_far))
        stop(command, JOB_FAILED,
             xasprintf("passed its output limit of %s", size_format(limit).text));
    if (command->flush_due == NEVER)
        command->flush_due = clock_steady() + OUTPUT_HOLD;
}

/* A small stream is safe in memory, so only a large one can hold the job up or fail it. Returns
 * when to come back. */
static int64_t store_output(struct command *command, int64_t now)
{
    int64_t due = NEVER;
    command->disk_error = 0;
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++) {
        struct capture *capture = &command->job->captures[stream];
        bool large = capture_is_large(capture);
        if (!large && now < command->flush_due) {
            due = MIN(due, command->flush_due);
            continue;
        }
        int error = capture_flush(capture);
        if (capture_explain_wait(error)) {
            due = MIN(due, now + CAPTURE_DISK_RETRY);
            command->disk_error = large ? error : command->disk_error;
        } else if (error && large) {
            stop(command, JOB_FAILED, xasprintf("cannot store its output: %s", strerror(error)));
        }
    }
    return due;
}

static bool is_readable(const struct capture *capture)
{
    return capture->open && !(capture_is_large(capture) && capture->written < capture->size);
}

/* Returns when to come back. */
static int64_t update_note(struct command *command, int64_t now)
{
    if (now >= command->holders_due) {
        command->holders_due = NEVER;
        free(command->holders);
        command->holders = tree_name_pipe_holders(&command->tree);
    }
    const char *disk = capture_explain_wait(command->disk_error);
    const char *survivors = command->tree.survivors;
    job_set_note(command->worker, command->job,
                 survivors ? survivors : (disk ? disk : command->holders));
    return command->holders_due;
}

/* Once a stopped tree is gone, its pipes are emptied but their end is not waited for. */
static void drain(struct command *command)
{
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++) {
        struct capture *capture = &command->job->captures[stream];
        for (int reads = 0; is_readable(capture); reads++) {
            if (reads == DRAIN_READS || poll(&(struct pollfd){capture->source, POLLIN}, 1, 0) <= 0)
                capture->open = false;
            else
                read_output(command, capture);
            if (capture_is_large(capture))
                capture_flush(capture);
        }
    }
}

static bool is_over(const struct command *command)
{
    const struct job *job = command->job;
    if (command->tree.stopping ? !command->tree.empty : !command->tree.exited)
        return false;
    if (job_is_settled(job))
        return true;
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++) {
        const struct capture *capture = &job->captures[stream];
        if (capture->open || (capture_is_large(capture) && capture->written < capture->size))
            return false;
    }
    return true;
}

static void wait_and_read(struct command *command, int64_t due)
{
    struct job *job = command->job;
    struct pollfd watched[WORKER_WAIT_LIMIT] = {
        [STREAM_COUNT] = {job->input.pending.size ? job->input.pipe : -1, POLLOUT}};
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++) {
        const struct capture *capture = &job->captures[stream];
        bool wanted = is_readable(capture) && !capture_is_ahead(capture);
        watched[stream] = (struct pollfd){wanted ? capture->source : -1, POLLIN};
    }
    worker_wait(command->worker, watched, COUNT_OF(watched), due);
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++) {
        if (watched[stream].revents == POLLHUP && !job->spec.tty)
            job->captures[stream].open = false;
        else if (watched[stream].revents)
            read_output(command, &job->captures[stream]);
    }
}

/* Returns when to come back. */
static int64_t advance_tree(struct command *command, int64_t now)
{
    struct tree *tree = &command->tree;
    bool thinned = command->worker->child_exited;
    int64_t due = tree_advance(tree, command->worker);
    if (tree->exited && command->job->spec.kill_leftovers && !tree->stopping) {
        command->deadline = NEVER;
        tree_stop(tree, TREE_GRACE);
        due = now;
    }
    if (tree->exited && thinned && !tree->stopping)
        command->holders_due = MIN(command->holders_due, now + HOLDERS_DELAY);
    if (tree->stopping && tree->empty)
        drain(command);
    return due;
}

static void supervise(struct command *command)
{
    for (;;) {
        int64_t now = clock_steady();
        obey_requests(command, now);
        int64_t due = advance_tree(command, now);
        if (is_over(command))
            return;
        bool was_stopping = command->tree.stopping;
        int64_t store_due = store_output(command, now);
        if (is_over(command))
            return;
        job_answer_watch(command->worker, command->job);
        int64_t note_due = update_note(command, now);
        /* A stop that has just begun, or a drain that can go on, has nothing to wait for. */
        if (command->tree.stopping &&
            (!was_stopping || (command->tree.empty && !command->disk_error)))
            due = now;
        wait_and_read(command, MIN(MIN(due, store_due), MIN(note_due, command->deadline)));
    }
}

/* Slurm may end an allocation with KILL alone. */
static bool looks_like_shutdown(const struct worker *worker, int status)
{
    int signal = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status) - 128;
    return signal == SIGTERM || signal == SIGHUP || (worker->remote && signal == SIGKILL);
}

static void settle(struct command *command)
{
    struct worker *worker = command->worker;
    struct job *job = command->job;
    const struct tree *tree = &command->tree;
    if (!job_is_settled(job) && !command->signalled && looks_like_shutdown(worker, tree->status)) {
        int64_t until = clock_steady() + SHUTDOWN_LAG;
        while (!worker->terminated && clock_steady() < until)
            worker_wait(worker, NULL, 0, until);
        job->cancel_requested = false;
        job_obey_stop(worker, job, NULL);
    }
    char *reason = confine_explain(&job->confinement);
    if (!reason)
        reason = tree_explain(tree);
    job_settle(job, reason ? JOB_FAILED : JOB_SUCCEEDED, reason);

    struct attempt *outcome = &job->outcome;
    outcome->cpu_time = tree->cpu_time;
    outcome->peak_memory = tree->peak_memory;
    outcome->unstarted = tree->spawn.failed;
    if (outcome->unstarted || WIFEXITED(tree->status)) {
        GIVE(outcome, ATTEMPT_EXIT_CODE);
        outcome->exit_code =
            outcome->unstarted ? spawn_exit_code(&tree->spawn) : WEXITSTATUS(tree->status);
    } else {
        outcome->signal = WTERMSIG(tree->status);
    }
}

void command_run(struct worker *worker, struct job *job)
{
    const struct job_spec *spec = &job->spec;
    CLEANUP(buffer_free) struct buffer overrides = {0};
    environment_add_job(&overrides, worker, job, true);
    AUTO_FREE char **env = environment_merge(&worker->env, &overrides);
    AUTO_FREE char **argv = strlist_vector(&spec->argv);
    struct command command = {
        .worker = worker,
        .job = job,
        .tree.spawn = {.argv = argv,
                       .env = env,
                       .directory = spec->cwd,
                       .stdin_path = spec->stdin_path,
                       .input = -1,
                       .output = -1,
                       .errors = -1,
                       .umask = (mode_t)spec->umask,
                       .cgroup = job->confinement.entry,
                       .has_nice = job->order.has_nice,
                       .nice = (int)job->order.nice},
        .timeout = GIVEN(spec, SPEC_TIMEOUT) ? spec->timeout : job->order.pool_timeout,
        .flush_due = NEVER,
        .holders_due = NEVER,
    };
    if (!open_streams(job, &command.tree.spawn) || !give_streams(&command.tree.spawn)) {
        command.tree.spawn.failed = SPAWN_DESCRIPTORS;
        command.tree.spawn.error = errno;
    }
    /* The start of a warm program counts, as an interpreter's does in a cold run. */
    command.deadline = command.timeout ? clock_steady() + command.timeout : NEVER;
    warm_prepare(worker, &command.tree.spawn, command.deadline);
    tree_start(&command.tree, worker);
    if (command.timeout && !job->order.warm)
        command.deadline = clock_steady() + command.timeout;
    supervise(&command);
    settle(&command);
    tree_finish(&command.tree, worker);
    free(command.holders);
}
