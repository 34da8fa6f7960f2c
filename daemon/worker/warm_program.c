#include "warm_program.h"

#include "clock.h"
#include "environment.h"
#include "owner.h"
#include "strlist.h"
#include "tpool_limits.h"
#include "warm_handshake.h"

#include <fcntl.h>
#include <limits.h>
#include <paths.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

static bool has_name(const char *variable, const char *name)
{
    size_t length = strlen(name);
    return strncmp(variable, name, length) == 0 && variable[length] == '=';
}

static bool is_per_job(const char *variable)
{
    static const char *const names[] = {
        "TPOOL_JOB_ID", "TPOOL_JOB_MARK", "TPOOL_ATTEMPT", "TPOOL_SLOT",
        "PWD",          "OLDPWD",         "SHLVL",         "_"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (*variable == *names[i] && has_name(variable, names[i]))
            return true;
    return false;
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* Sorted, since each shell has an order of its own. */
static void add_lasting_variables(struct buffer *list, char **env)
{
    size_t count = 0;
    while (env[count])
        count++;
    AUTO_FREE char **sorted = (char **)xmemdup(env, count * sizeof *env);
    qsort(sorted, count, sizeof *sorted, compare_texts);
    for (size_t i = 0; i < count; i++)
        if (!is_per_job(sorted[i]))
            strlist_add(list, sorted[i]);
}

static void describe(const struct job *job, const struct spawn *spawn, struct buffer *heritage)
{
    strlist_add(heritage, job->order.warm);
    spawn_add_heritage(spawn, heritage);
    add_lasting_variables(heritage, spawn->env);
}

bool warm_program_suits(const struct worker *worker, const struct spawn *job_spawn)
{
    if (!worker->warm)
        return false;
    CLEANUP(buffer_free) struct buffer wanted = {0};
    describe(worker->job, job_spawn, &wanted);
    const struct buffer *heritage = &worker->warm->heritage;
    return wanted.size == heritage->size && memcmp(wanted.data, heritage->data, wanted.size) == 0;
}

/* The folder with tpool's own Python package, installed or in a build folder; or NULL. */
static char *find_library(void)
{
    static const char *const places[] = {LIBRARY_FROM_BINDIR, "../../client/python"};
    char own[PATH_MAX] = "";
    char *slash = readlink("/proc/self/exe", own, sizeof own - 1) > 0 ? strrchr(own, '/') : NULL;
    for (size_t i = 0; slash && i < COUNT_OF(places); i++) {
        AUTO_FREE char *path = xasprintf("%.*s/%s", (int)(slash - own), own, places[i]);
        char *found = realpath(path, NULL);
        if (found)
            return found;
    }
    return NULL;
}

/* So that any interpreter or venv finds tpool.warm, which takes the folder out again. */
static void lend_library(struct buffer *overrides, const struct buffer *variables)
{
    AUTO_FREE char *library = find_library();
    if (!library)
        return;
    const char *path = "";
    STRLIST_FOREACH(variable, variables)
        if (has_name(variable, "PYTHONPATH"))
            path = strchr(variable, '=') + 1;
    strlist_addf(overrides, "PYTHONPATH=%s%s%s", path, *path ? ":" : "", library);
    strlist_addf(overrides, WARM_LIBRARY_VARIABLE "=%s", library);
}

static bool launch(struct keeper *keeper, char *text, struct spawn spawn, int channel, int output)
{
    CLEANUP(buffer_free) struct buffer variables = {0};
    CLEANUP(buffer_free) struct buffer overrides = {0};
    add_lasting_variables(&variables, spawn.env);
    strlist_addf(&overrides, WARM_VARIABLE "=%s", text);
    lend_library(&overrides, &variables);
    AUTO_FREE char **env = environment_merge(&variables, &overrides);
    char *argv[] = {_PATH_BSHELL, "-c", text, NULL};
    spawn.argv = argv;
    spawn.env = env;
    spawn.outlives_job = spawn.directory_optional = true;
    spawn.stdin_path = NULL;
    spawn.input = -1;
    spawn.output = output;
    return keeper_start(keeper, &spawn, channel);
}

bool warm_program_start(struct worker *worker, const struct spawn *job_spawn)
{
    int channel[2] = {-1, -1}, output[2] = {-1, -1};
    struct warm_program *warm = worker->warm = xcalloc(1, sizeof *warm);
    describe(worker->job, job_spawn, &warm->heritage);
    bool started =
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, channel) == 0 &&
        pipe2(output, O_CLOEXEC) == 0 && fcntl(output[0], F_SETFL, O_NONBLOCK) == 0 &&
        owner_give(output[1]) &&
        launch(&warm->keeper, worker->job->order.warm, *job_spawn, channel[1], output[1]);
    warm->channel = channel[0];
    warm->output_pipe = output[0];
    descriptor_close(&channel[1]);
    descriptor_close(&output[1]);
    return started;
}

static void take_output(struct warm_program *warm)
{
    enum {
        PIPE_BYTES = 64 << 10
    };
    AUTO_FREE char *piece = xmalloc(PIPE_BYTES);
    ssize_t size = read(warm->output_pipe, piece, PIPE_BYTES);
    if (size > 0)
        buffer_append(&warm->output, piece, (size_t)size);
    if (warm->output.size > LIMIT_INLINE_OUTPUT_BYTES)
        buffer_drop_front(&warm->output, warm->output.size - LIMIT_INLINE_OUTPUT_BYTES);
}

enum warm_hearing warm_program_hear(struct worker *worker, int socket, int64_t deadline, char *text,
                                    size_t size)
{
    struct warm_program *warm = worker->warm;
    struct pollfd watched[] = {
        {socket, POLLIN}, {warm->output_pipe, POLLIN}, {warm->keeper.handle, POLLIN}};
    while (!worker->job->cancel_requested && !worker->terminated && clock_steady() < deadline) {
        worker_wait(worker, watched, COUNT_OF(watched), deadline);
        if (watched[1].revents)
            take_output(warm);
        ssize_t length = watched[0].revents ? recv(socket, text, size - 1, 0) : 0;
        if (length > 0) {
            text[length] = '\0';
            return WARM_HEARD;
        }
        if (watched[2].revents || (watched[0].revents && socket != warm->channel))
            return WARM_GONE;
        /* Python closes the channel a moment before it has an exit code. */
        if (watched[0].revents)
            watched[0].fd = -1;
    }
    return WARM_INTERRUPTED;
}

int warm_program_stop(struct worker *worker, struct buffer *output)
{
    AUTO_FREE struct warm_program *warm = worker->warm;
    if (!warm)
        return 0;
    worker->warm = NULL;
    int code = keeper_stop(&warm->keeper);
    if (output) {
        take_output(warm);
        buffer_append(output, warm->output.data, warm->output.size);
    }
    descriptor_close(&warm->channel);
    descriptor_close(&warm->output_pipe);
    buffer_free(&warm->heritage);
    buffer_free(&warm->output);
    return code;
}
