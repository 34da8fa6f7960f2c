/* The processes, sockets and streams that workers are reached by. */
#include "instance.h"
#include "internal.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int open_socket(const char *path, bool listening)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    int descriptor = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (descriptor < 0)
        return -1;
    const struct sockaddr *named = (const struct sockaddr *)&address;
    if (listening ? bind(descriptor, named, sizeof address) == 0 && listen(descriptor, 16) == 0
                  : connect(descriptor, named, sizeof address) == 0)
        return descriptor;
    close(descriptor);
    return -1;
}

int launch_listen(const char *path)
{
    unlink(path);
    return open_socket(path, true);
}

int launch_connect(const char *path)
{
    return open_socket(path, false);
}

/* Opened anew for both reading and writing, it costs one descriptor and not two. */
int launch_offer_pipe(void)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return -1;
    AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", ends[0]);
    close(ends[1]);
    int both = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
    close(ends[0]);
    return both;
}

static bool arrange_descriptors(posix_spawn_file_actions_t *actions, int journal, int listener,
                                int offers)
{
    /* These two go by way of stdin and stdout, since they may sit where another belongs. */
    bool listens = listener >= 0;
    return !((listens && posix_spawn_file_actions_adddup2(actions, listener, STDIN_FILENO)) ||
             (listens && posix_spawn_file_actions_adddup2(actions, offers, STDOUT_FILENO)) ||
             posix_spawn_file_actions_adddup2(actions, journal, LINK_JOURNAL_DESCRIPTOR) ||
             (listens &&
              posix_spawn_file_actions_adddup2(actions, STDIN_FILENO, LINK_LISTENER_DESCRIPTOR)) ||
             (listens &&
              posix_spawn_file_actions_adddup2(actions, STDOUT_FILENO, LINK_OFFERS_DESCRIPTOR)) ||
             posix_spawn_file_actions_addclosefrom_np(
                 actions, 1 + (listens ? LINK_OFFERS_DESCRIPTOR : LINK_JOURNAL_DESCRIPTOR)) ||
             posix_spawn_file_actions_addopen(actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0) ||
             posix_spawn_file_actions_addopen(actions, STDOUT_FILENO, INSTANCE_LOG,
                                              O_WRONLY | O_APPEND | O_CREAT, 0600) ||
             posix_spawn_file_actions_adddup2(actions, STDOUT_FILENO, STDERR_FILENO));
}

int launch_worker(const struct workers *workers, const char *const arguments[],
                  char *const environment[], int journal, int listener, int offers)
{
    /* sigfillset leaves out glibc's own two signals, which posix_spawn would then ignore. */
    sigset_t every;
    memset(&every, 0xff, sizeof every);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &every);
    posix_spawnattr_setsigmask(&attributes, &every);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    pid_t pid = -1;
    int error = ENOMEM;
    if (arrange_descriptors(&actions, journal, listener, offers))
        error = posix_spawn(&pid, workers->program, &actions, &attributes, (char *const *)arguments,
                            environment);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    errno = error;
    return error ? -1 : pid;
}

/* Every reader is done with the bytes before the next read. */
static void lend_space(uv_handle_t *handle, size_t suggested, uv_buf_t *space)
{
    static char shared[64 << 10];
    *space = uv_buf_init(shared, sizeof shared);
}

uv_pipe_t *launch_stream(struct workers *workers, int descriptor, void *owner, uv_read_cb on_read)
{
    uv_pipe_t *pipe = xmalloc(sizeof *pipe);
    uv_pipe_init(workers->setup.loop, pipe, false);
    pipe->data = owner;
    uv_pipe_open(pipe, descriptor);
    uv_read_start((uv_stream_t *)pipe, lend_space, on_read);
    return pipe;
}

static void free_stream(uv_handle_t *handle)
{
    free(handle);
}

void launch_stream_close(uv_pipe_t *pipe)
{
    if (pipe)
        uv_close((uv_handle_t *)pipe, free_stream);
}
