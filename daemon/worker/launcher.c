#include "launcher.h"

#include "clock.h"
#include "login.h"
#include "owner.h"
#include "remote.h"
#include "strlist.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <paths.h>
#include <pwd.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

/* An srun that is about to join Slurm's queue misses a TERM, and KILL would leave its request. */
#define TERM_AGAIN (250 * MILLISECOND)
#define LAUNCHER_GRACE (30 * SECOND)
#define SEPARATOR "; "

enum {
    SAID_BYTES = 360,
};

/* A launcher starts before any job is at hand, so the account says who its owner is. */
static bool take_owner(uid_t uid)
{
    const struct passwd *account = getpwuid(uid);
    if (!account)
        return false;
    int count = NGROUPS_MAX;
    AUTO_FREE gid_t *groups = xcalloc((size_t)count, sizeof *groups);
    getgrouplist(account->pw_name, account->pw_gid, groups, &count);
    AUTO_FREE char *text = identity_format(
        &(struct identity){uid, account->pw_gid, groups, (size_t)MIN(count, NGROUPS_MAX)});
    owner_set(text);
    return true;
}

static void describe(struct launcher *launcher, const struct worker *worker)
{
    const struct journal_header *header = &worker->recorder.header;
    strlist_add(&launcher->arguments, _PATH_BSHELL);
    strlist_add(&launcher->arguments, "-c");
    /* The trap keeps the shell for as long as its command takes to act on a TERM. */
    strlist_addf(&launcher->arguments, "trap : TERM; %s \"$@\"", header->launcher);
    strlist_add(&launcher->arguments, "launcher");
    strlist_add(&launcher->arguments, header->program);
    strlist_add(&launcher->arguments, worker->name);
    strlist_add(&launcher->arguments, LINK_REMOTE_FLAG);
    if (header->owner)
        login_add_env(&launcher->variables, (uid_t)header->owner);
    strlist_add(&launcher->variables, REMOTE_FIRST_TASK_READS);
    for (char **variable = environ; !header->owner && *variable; variable++)
        if (remote_may_inherit(*variable))
            strlist_add(&launcher->variables, *variable);
    if (header->owner || !getenv("SLURM_JOB_NAME"))
        strlist_addf(&launcher->variables, "SLURM_JOB_NAME=%s", worker->name);
}

void launcher_start(struct launcher *launcher, struct worker *worker)
{
    int in[2] = {-1, -1}, out[2] = {-1, -1}, errors[2] = {-1, -1};
    uid_t owner = (uid_t)worker->recorder.header.owner;
    bool has_account = !owner || take_owner(owner);
    if (!has_account)
        strlist_addf(&launcher->said, "the launcher needs an account for uid %u", owner);
    launcher->directory = xstrdup(login_home(owner ? owner : geteuid()));
    describe(launcher, worker);
    bool piped = has_account && pipe2(in, O_CLOEXEC) == 0 && pipe2(out, O_CLOEXEC) == 0 &&
                 pipe2(errors, O_CLOEXEC) == 0 && owner_give(in[0]) && owner_give(out[1]) &&
                 owner_give(errors[1]);
    launcher->tree.spawn = (struct spawn){.failed = piped ? SPAWN_FINE : SPAWN_DESCRIPTORS,
                                          .error = errno,
                                          .argv = strlist_vector(&launcher->arguments),
                                          .env = strlist_vector(&launcher->variables),
                                          .directory = launcher->directory,
                                          .directory_optional = true,
                                          .input = in[0],
                                          .output = out[1],
                                          .errors = errors[1],
                                          .umask = 022};
    channel_open(&launcher->channel, out[0], in[1]);
    launcher->errors = errors[0];
    fcntl(launcher->errors, F_SETFL, O_NONBLOCK);
    launcher->term_due = NEVER;
    tree_start(&launcher->tree, worker);
}

/* Old lines make room for new ones. */
static void keep_line(struct launcher *launcher)
{
    struct buffer *said = &launcher->said, *line = &launcher->unfinished_line;
    if (line->size == 0)
        return;
    while (said->size && said->size + line->size > SAID_BYTES) {
        const char *next = strstr(said->data, SEPARATOR);
        buffer_drop_front(said,
                          next ? (size_t)(next - said->data) + strlen(SEPARATOR) : said->size);
    }
    if (said->size)
        buffer_append(said, SEPARATOR, strlen(SEPARATOR));
    buffer_append(said, line->data, line->size);
    line->size = 0;
    launcher->said_more = true;
}

static void hear(struct launcher *launcher, const char *text, size_t size)
{
    for (const char *at = text; at < text + size; at++) {
        if (*at == '\n' || *at == '\r')
            keep_line(launcher);
        else if (launcher->unfinished_line.size < SAID_BYTES)
            buffer_append(&launcher->unfinished_line, iscntrl((unsigned char)*at) ? " " : at, 1);
    }
}

static bool read_errors(struct launcher *launcher)
{
    char piece[16 << 10];
    ssize_t size = read(launcher->errors, piece, sizeof piece);
    if (size > 0) {
        hear(launcher, piece, (size_t)size);
    } else if (size == 0 || launcher->tree.exited) {
        keep_line(launcher);
        descriptor_close(&launcher->errors);
    }
    return size > 0;
}

/* What it leaves behind, such as the master of ssh's shared connections, may keep its pipes. */
static void read_output(struct launcher *launcher)
{
    struct channel *channel = &launcher->channel;
    if (!channel_read(channel) && launcher->tree.exited)
        descriptor_close(&channel->in);
    if (channel->reader.noise.size)
        hear(launcher, channel->reader.noise.data, channel->reader.noise.size);
    buffer_free(&channel->reader.noise);
}

static int64_t advance_stop(struct launcher *launcher, struct worker *worker)
{
    struct tree *tree = &launcher->tree;
    int64_t now = clock_steady();
    if (now >= launcher->term_due && !tree->exited) {
        if (tree->stopping)
            kill(-tree->leader, SIGTERM);
        tree_stop(tree, LAUNCHER_GRACE);
        launcher->term_due = now + TERM_AGAIN;
    }
    int64_t due = tree_advance(tree, worker);
    return tree->exited ? due : MIN(due, launcher->term_due);
}

void launcher_wait(struct launcher *launcher, struct worker *worker, int64_t deadline)
{
    struct channel *channel = &launcher->channel;
    bool was_empty = launcher->tree.empty, had_exited = launcher->tree.exited;
    int64_t stop_due = advance_stop(launcher, worker);
    bool exited = launcher->tree.exited;
    if (exited != had_exited || launcher->tree.empty != was_empty || (exited && channel->in >= 0))
        deadline = 0;
    struct pollfd watched[] = {
        {channel->in, POLLIN}, {launcher->errors, POLLIN}, channel_writable(channel)};
    worker_wait(worker, watched, COUNT_OF(watched), MIN(deadline, stop_due));
    if (watched[0].revents || exited)
        read_output(launcher);
    if (watched[1].revents || exited)
        for (int reads = exited ? 8 : 1; reads > 0 && read_errors(launcher);)
            reads--;
    if (watched[2].revents)
        channel_write(channel);
}

bool launcher_is_silent(const struct launcher *launcher)
{
    return launcher->channel.in < 0;
}

void launcher_dismiss(struct launcher *launcher, int64_t patience)
{
    descriptor_close(&launcher->channel.out);
    launcher->term_due = MIN(launcher->term_due, clock_steady() + patience);
}

char *launcher_explain(const struct launcher *launcher)
{
    if (launcher->said.size)
        return xstrdup(launcher->said.data);
    AUTO_FREE char *end = tree_explain(&launcher->tree);
    return xasprintf("launcher: %s", end ? end : "exited with 0");
}
