#include "warm.h"

#include "clock.h"
#include "strlist.h"
#include "warm_handshake.h"
#include "warm_program.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

struct offer {
    struct worker *worker;
    struct spawn *spawn;
    int64_t deadline;
    char answer[WARM_ANSWER_BYTES];
};

static void run_cold(const struct offer *offer, const char *reason)
{
    offer->worker->job->outcome.cold_reason = xstrdup(reason);
}

/* What interrupted the start settles the job once it is supervised. */
static void abandon(const struct offer *offer)
{
    warm_program_stop(offer->worker, NULL);
    offer->spawn->failed = SPAWN_PROCESS;
    offer->spawn->error = ECANCELED;
}

static char *explain_start(const struct offer *offer, enum warm_hearing hearing, int code)
{
    if (hearing == WARM_GONE)
        return xasprintf("the pool's warm program exited with %d before it was ready", code);
    if (hearing == WARM_HEARD)
        return xstrdup("the pool's warm program did not say '" WARM_READY "'");
    return xasprintf("the pool's warm program was not ready within its hook-timeout of %s",
                     duration_format(offer->worker->job->order.hook_timeout).text);
}

static void fail_start(const struct offer *offer, enum warm_hearing hearing)
{
    struct job *job = offer->worker->job;
    struct capture *errors = &job->captures[STREAM_STDERR];
    int code = warm_program_stop(offer->worker, &errors->held);
    errors->size = (int64_t)errors->held.size;
    job_obey_stop(offer->worker, job, NULL);
    if (clock_steady() < offer->deadline)
        job_settle(job, JOB_FAILED, explain_start(offer, hearing, code));
    abandon(offer);
}

static bool start_program(struct offer *offer)
{
    struct worker *worker = offer->worker;
    warm_program_stop(worker, NULL);
    if (!warm_program_start(worker, offer->spawn)) {
        int error = errno;
        abandon(offer);
        offer->spawn->error = error;
        return false;
    }
    int64_t due = MIN(offer->deadline, clock_steady() + worker->job->order.hook_timeout);
    enum warm_hearing hearing =
        warm_program_hear(worker, worker->warm->channel, due, offer->answer, sizeof offer->answer);
    if (hearing != WARM_HEARD || strcmp(offer->answer, WARM_READY) != 0) {
        fail_start(offer, hearing);
        return false;
    }
    worker->warm->noisy = worker->warm->output.size > 0;
    return true;
}

/* A file, so that no command is too long for a message. */
static int write_request(const struct spawn *spawn)
{
    CLEANUP(buffer_free) struct buffer request = {0};
    size_t count = 0;
    while (spawn->argv[count])
        count++;
    strlist_add(&request, spawn->directory);
    strlist_add(&request, spawn->stdin_path ? spawn->stdin_path : "");
    strlist_addf(&request, "%zu", count);
    for (char **word = spawn->argv; *word; word++)
        strlist_add(&request, *word);
    for (char **variable = spawn->env; *variable; variable++)
        strlist_add(&request, *variable);
    int file = memfd_create("tpool-request", MFD_CLOEXEC);
    if (file >= 0 && pwrite(file, request.data, request.size, 0) != (ssize_t)request.size)
        descriptor_close(&file);
    return file;
}

static bool send_offer(int channel, const struct spawn *spawn, int gate)
{
    int descriptors[WARM_DESCRIPTORS] = {
        [WARM_STDIN] = spawn->input < 0 ? STDIN_FILENO : spawn->input,
        [WARM_STDOUT] = spawn->output,
        [WARM_STDERR] = spawn->errors,
        [WARM_GATE] = gate,
        [WARM_REQUEST] = write_request(spawn),
    };
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof descriptors)] = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){"job", strlen("job")},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    struct cmsghdr *header = CMSG_FIRSTHDR(&message);
    *header = (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof descriptors),
                               .cmsg_level = SOL_SOCKET,
                               .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(header), descriptors, sizeof descriptors);
    bool sent = sendmsg(channel, &message, MSG_DONTWAIT | MSG_NOSIGNAL) > 0;
    descriptor_close(&descriptors[WARM_REQUEST]);
    return sent;
}

/* The pid is believed only where it names a child of the worker. */
static enum warm_hearing take_process(struct offer *offer, int *gate)
{
    char text[16];
    enum warm_hearing hearing =
        warm_program_hear(offer->worker, *gate, offer->deadline, text, sizeof text);
    if (hearing != WARM_HEARD)
        return hearing;
    pid_t pid = (pid_t)strtol(text, NULL, 10);
    siginfo_t state;
    if (pid <= 0 || waitid(P_PID, (id_t)pid, &state, WEXITED | WNOHANG | WNOWAIT) != 0)
        return WARM_GONE;
    offer->spawn->forked = pid;
    offer->spawn->gate = *gate;
    *gate = -1;
    return WARM_HEARD;
}

/* A fork runs nothing until its gate opens, so an offer that went wrong can be made again. */
static enum warm_hearing make_offer(struct offer *offer)
{
    int channel = offer->worker->warm->channel, gate[2] = {-1, -1};
    bool sent = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, gate) == 0 &&
                send_offer(channel, offer->spawn, gate[1]);
    descriptor_close(&gate[1]);
    enum warm_hearing hearing = sent ? warm_program_hear(offer->worker, channel, offer->deadline,
                                                         offer->answer, sizeof offer->answer)
                                     : WARM_GONE;
    if (hearing == WARM_HEARD && strcmp(offer->answer, WARM_FORKED) == 0)
        hearing = take_process(offer, &gate[0]);
    descriptor_close(&gate[0]);
    return hearing;
}

static const char *after(const char *prefix, const char *text)
{
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

/* Returns why a new program should have a try, or NULL when the matter is decided. */
static const char *consult(struct offer *offer)
{
    if (offer->worker->warm->noisy) {
        run_cold(offer, "the warm program prints as it loads, and a fork would not");
        return NULL;
    }
    enum warm_hearing hearing = make_offer(offer);
    if (hearing == WARM_GONE)
        return "the warm program did not fork it";
    if (hearing == WARM_INTERRUPTED) {
        abandon(offer);
    } else if (after(WARM_COLD, offer->answer)) {
        run_cold(offer, after(WARM_COLD, offer->answer));
    } else if (!offer->spawn->forked) {
        const char *reason = after(WARM_STALE, offer->answer);
        return reason ? reason : "the warm program's answer made no sense";
    }
    return NULL;
}

static void seek_fork(struct offer *offer)
{
    if (offer->worker->warm && !consult(offer))
        return;
    const char *trouble = start_program(offer) ? consult(offer) : NULL;
    if (trouble) {
        run_cold(offer, trouble);
        warm_program_stop(offer->worker, NULL);
    }
}

void warm_prepare(struct worker *worker, struct spawn *spawn, int64_t deadline)
{
    struct job *job = worker->job;
    if (!job->order.warm || !warm_program_suits(worker, spawn))
        warm_program_stop(worker, NULL);
    if (!job->order.warm || spawn->failed)
        return;
    struct offer offer = {worker, spawn, deadline};
    if (spawn->terminal)
        run_cold(&offer, "it has a terminal, which the warm program did not see as it loaded");
    else
        seek_fork(&offer);
    job->outcome.warm = spawn->forked > 0;
    if (!spawn->failed)
        GIVE(&job->outcome, ATTEMPT_WARM);
}
