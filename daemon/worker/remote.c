#include "remote.h"

#include "allocation.h"
#include "clock.h"
#include "strlist.h"

#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/random.h>
#include <sys/utsname.h>
#include <termios.h>
#include <unistd.h>

#define PATIENCE_VARIABLE "TPOOL_LINK_TIMEOUT"
#define USUAL_PATIENCE MINUTE

enum {
    LAST_WRITE_MILLISECONDS = 5000,
};

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static bool names_gpus(const char *variable)
{
    return starts_with(variable, "CUDA_VISIBLE_DEVICES=") ||
           starts_with(variable, "ROCR_VISIBLE_DEVICES=") ||
           starts_with(variable, "GPU_DEVICE_ORDINAL=") ||
           starts_with(variable, "ZE_AFFINITY_MASK=");
}

bool remote_may_inherit(const char *variable)
{
    return !names_gpus(variable) && !starts_with(variable, REMOTE_TASK_VARIABLE "=");
}

/* Under `srun --unbuffered` or `ssh -t` it is a terminal, which would change and echo bytes. */
static int take_descriptor(int standard)
{
    struct termios modes;
    if (tcgetattr(standard, &modes) == 0) {
        cfmakeraw(&modes);
        tcsetattr(standard, TCSANOW, &modes);
    }
    return fcntl(standard, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
}

/* Jobs are to inherit nothing from the launcher by accident. */
static bool take_over_process(struct channel *channel, struct failure *failure)
{
    closefrom(STDERR_FILENO + 1);
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    int in = take_descriptor(STDIN_FILENO), out = take_descriptor(STDOUT_FILENO);
    uint32_t token;
    if (in < 0 || out < 0 || close(STDIN_FILENO) != 0 ||
        open("/dev/null", O_RDONLY) != STDIN_FILENO || dup2(STDERR_FILENO, STDOUT_FILENO) < 0 ||
        chdir("/") != 0 || getentropy(&token, sizeof token) != 0)
        return fail_errno(failure, "cannot take over the launcher's stdin and stdout");
    channel_open(channel, in, out);
    snprintf(channel->reader.token, sizeof channel->reader.token, "%08x", token);
    return true;
}

/* Slurm 22.05 puts the end of an allocation in no variable. */
static int64_t ask_time_left(void)
{
    char answer[64] = "";
    // NOLINTNEXTLINE(cert-env33-c): the text is fixed
    FILE *squeue = popen("squeue --noheader --format=%L --jobs=\"$SLURM_JOB_ID\"", "re");
    if (!squeue)
        return 0;
    bool answered = fgets(answer, sizeof answer, squeue);
    pclose(squeue);
    return answered ? allocation_parse_time(answer) : 0;
}

static void tell_place(struct remote *remote)
{
    struct utsname machine;
    uname(&machine);
    char *allocation = getenv("SLURM_JOB_ID"), *node = getenv("SLURMD_NODENAME");
    struct link_report placed = {.kind = REPORT_PLACED,
                                 .node = node ? node : machine.nodename,
                                 .allocation = allocation,
                                 .time_left = allocation ? ask_time_left() : 0,
                                 .patience = remote->patience};
    channel_send(&remote->channel, &link_report_table, &placed);
    remote->channel.last_heard = clock_steady();
}

/* A launcher may start several workers and give each all of its stdin. The relay answers one. */
static bool await_welcome(struct remote *remote, struct link_order *welcome)
{
    struct channel *channel = &remote->channel;
    channel_send(channel, &link_report_table,
                 &(struct link_report){.kind = REPORT_HELLO, .version = LINK_VERSION});
    while (channel->in >= 0 && !channel->reader.saw_other_token &&
           poll(&(struct pollfd){channel->in, POLLIN}, 1,
                (int)(MAX(remote->patience, USUAL_PATIENCE) / MILLISECOND)) > 0)
        if (channel_read(channel) &&
            channel_take(channel, &link_order_table, welcome) == LINK_WHOLE)
            return true;
    return false;
}

static bool read_environment(struct remote *remote, struct failure *failure)
{
    for (char **variable = environ; *variable; variable++)
        if ((starts_with(*variable, "SLURM") && strcmp(*variable, REMOTE_FIRST_TASK_READS) != 0) ||
            names_gpus(*variable))
            strlist_add(&remote->granted, *variable);
    const char *patience = getenv(PATIENCE_VARIABLE);
    remote->patience = USUAL_PATIENCE;
    if (patience && !duration_parse(patience, &remote->patience, failure))
        return fail_within(failure, PATIENCE_VARIABLE);
    return (remote->patience >= SECOND && remote->patience <= DAY) ||
           fail(failure, FAILURE_INVALID, PATIENCE_VARIABLE " must be from 1s to 1d");
}

bool remote_open(struct worker *worker, struct failure *failure)
{
    struct remote *remote = worker->remote = xcalloc(1, sizeof *remote);
    struct recorder *recorder = &worker->recorder;
    CLEANUP(link_order_free) struct link_order welcome = {0};
    recorder->file = -1;
    if (!read_environment(remote, failure) || !take_over_process(&remote->channel, failure))
        return false;
    const char *task = getenv(REMOTE_TASK_VARIABLE);
    if ((task && strcmp(task, "0") != 0) || !await_welcome(remote, &welcome))
        return true;
    if (journal_take_header(&welcome.data, &recorder->header, &recorder->first) != JOURNAL_VALID)
        return fail(failure, FAILURE_CONFLICT, "the daemon is of another version of tpool");
    worker->name = journal_worker_name(&recorder->header);
    worker->uplink.connection = remote->channel.in;
    worker->uplink.channel = &remote->channel;
    tell_place(remote);
    return worker_prepare(worker, 0, failure);
}

/* No one would hear of the job's end, and its retry may be about to start elsewhere. */
static void cut_off(struct worker *worker)
{
    worker->uplink.connection = -1;
    worker->terminated = true;
}

void remote_serve(struct worker *worker)
{
    struct channel *channel = &worker->remote->channel;
    enum link_status status = channel_read(channel) ? LINK_WHOLE : LINK_PARTIAL;
    while (status == LINK_WHOLE) {
        CLEANUP(link_order_free) struct link_order order = {0};
        status = channel_take(channel, &link_order_table, &order);
        if (status == LINK_WHOLE && !uplink_take_order(worker, &order))
            status = LINK_BROKEN;
    }
    buffer_free(&channel->reader.noise);
    if (status == LINK_BROKEN)
        warnx("the launcher has garbled the link");
    if (status == LINK_BROKEN || channel->in < 0)
        cut_off(worker);
}

int64_t remote_advance(struct worker *worker)
{
    struct remote *remote = worker->remote;
    struct channel *channel = &remote->channel;
    channel_write(channel);
    if (worker->uplink.connection < 0)
        return NEVER;
    /* What has piled up while Slurm had this process suspended is no silence. */
    int64_t limit = channel->last_heard + remote->patience;
    bool silent = clock_steady() >= limit && poll(&(struct pollfd){channel->in, POLLIN}, 1, 0) == 0;
    if (silent)
        warnx("heard nothing through the launcher for %s", duration_format(remote->patience).text);
    if (silent || channel->out < 0) {
        cut_off(worker);
        return 0;
    }
    int64_t nudge_due = channel_advance(channel, 0);
    return MIN(limit, nudge_due);
}

void remote_close(struct worker *worker)
{
    struct channel *channel = &worker->remote->channel;
    for (struct pollfd out;
         (out = channel_writable(channel)).fd >= 0 && poll(&out, 1, LAST_WRITE_MILLISECONDS) > 0;)
        channel_write(channel);
}
