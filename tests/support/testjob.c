/* The job that tests submit. Its arguments are steps, done in order:
 *
 *     testjob out hello gate /path/to/gate err bye exit 3
 *
 * The table at the end lists them. */
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

enum {
    BROKEN = 99,
    PATTERN_PERIOD = 257,
};

static char **rest;

static long long number(const char *text)
{
    return strtoll(text, NULL, 10);
}

static void put(int file, const char *data, size_t size)
{
    while (size > 0) {
        ssize_t written = write(file, data, size);
        if (written < 0)
            err(BROKEN, "write");
        data += written;
        size -= (size_t)written;
    }
}

static void put_pattern(int file, size_t size)
{
    static char block[PATTERN_PERIOD * 256];
    for (size_t i = 0; i < sizeof block; i++)
        block[i] = (char)(i % PATTERN_PERIOD);
    for (; size > sizeof block; size -= sizeof block)
        put(file, block, sizeof block);
    put(file, block, size);
}

static void put_list(char **list)
{
    for (; *list; list++)
        put(STDOUT_FILENO, *list, strlen(*list) + 1);
}

static int open_trace(const char *path)
{
    int file = open(path, O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    if (file < 0)
        err(BROKEN, "%s", path);
    const char *job = getenv("TPOOL_JOB_ID");
    char line[64];
    put(file, line, (size_t)snprintf(line, sizeof line, "%d %.20s\n", getpid(), job ? job : "0"));
    return file;
}

static void step_out(const char *text)
{
    put(STDOUT_FILENO, text, strlen(text));
}

static void step_err(const char *text)
{
    put(STDERR_FILENO, text, strlen(text));
}

static void step_fill_out(const char *size)
{
    put_pattern(STDOUT_FILENO, (size_t)number(size));
}

static void step_fill_err(const char *size)
{
    put_pattern(STDERR_FILENO, (size_t)number(size));
}

static void step_args(const char *unused)
{
    put_list(rest);
    exit(0);
}

static void step_env(const char *unused)
{
    put_list(environ);
}

static void step_trace(const char *path)
{
    close(open_trace(path));
}

/* The test holds the file's lock, so the job goes on even where the test has died. */
static void step_gate(const char *path)
{
    int file = open_trace(path);
    if (flock(file, LOCK_SH) < 0)
        err(BROKEN, "%s", path);
    close(file);
}

static void step_exit(const char *code)
{
    exit((int)number(code));
}

static void step_raise(const char *signal_number)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    raise((int)number(signal_number));
}

static void step_ignore(const char *signal_number)
{
    signal((int)number(signal_number), SIG_IGN);
}

static void step_burn(const char *milliseconds)
{
    while (clock() < number(milliseconds) * (CLOCKS_PER_SEC / 1000))
        continue;
}

static void step_touch(const char *mebibytes)
{
    static volatile char *memory;
    size_t size = (size_t)number(mebibytes) << 20;
    memory = malloc(size);
    if (!memory)
        err(BROKEN, "malloc");
    for (size_t at = 0; at < size; at += 4096)
        memory[at] = 1;
}

static void step_child(const char *unused)
{
    pid_t child = fork();
    if (child < 0)
        err(BROKEN, "fork");
    if (child == 0)
        return;
    while (*rest && strcmp(*rest++, "end") != 0)
        continue;
}

static void step_end(const char *unused)
{
    exit(0);
}

static void step_setsid(const char *unused)
{
    if (setsid() < 0)
        err(BROKEN, "setsid");
}

static void step_close(const char *unused)
{
    close(STDOUT_FILENO);
    close(STDERR_FILENO);
}

static const struct step {
    const char *name;
    int operands;
    void (*run)(const char *operand);
} steps[] = {
    {"out", 1, step_out},           /* TEXT to stdout, with no newline added */
    {"err", 1, step_err},           /* TEXT to stderr */
    {"fill-out", 1, step_fill_out}, /* N bytes of support.pattern to stdout */
    {"fill-err", 1, step_fill_err}, /* the same to stderr */
    {"args", 0, step_args},         /* prints the remaining arguments, a NUL after each; exits */
    {"env", 0, step_env},           /* prints the environment in the same way */
    {"trace", 1, step_trace},       /* appends "PID JOB_ID" to FILE */
    {"gate", 1, step_gate},         /* as trace, then waits until the test releases FILE */
    {"exit", 1, step_exit},         /* with CODE */
    {"raise", 1, step_raise},       /* signal NUMBER */
    {"ignore", 1, step_ignore},     /* signal NUMBER */
    {"burn", 1, step_burn},         /* until N ms of CPU time are used */
    {"touch", 1, step_touch},       /* N MiB of memory */
    {"child", 0, step_child},       /* forks: the child does the steps up to `end` */
    {"end", 0, step_end},           /* the child exits here, and its parent goes on from here */
    {"setsid", 0, step_setsid},     /* leaves the job's session */
    {"close", 0, step_close},       /* stdout and stderr */
    {NULL},
};

int main(int argc, char **argv)
{
    for (rest = argv + 1; *rest;) {
        const char *name = *rest++;
        const struct step *step = steps;
        while (step->name && strcmp(step->name, name) != 0)
            step++;
        if (!step->name || (step->operands && !*rest))
            errx(BROKEN, "bad step: %s", name);
        step->run(step->operands ? *rest++ : NULL);
    }
    return 0;
}
