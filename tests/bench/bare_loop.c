/* The floor under any job server: vfork, exec and wait, with nothing stored or captured.
 *
 *     bare_loop LANES COUNT PROGRAM
 *
 * Like every other contestant it gives the program one argument, a number. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void wait_for_success(pid_t child)
{
    int status;
    if (waitpid(child, &status, 0) < 0 || status != 0)
        errx(EXIT_FAILURE, "a child failed");
}

static void run_once(char *program, long item)
{
    char text[24];
    snprintf(text, sizeof text, "%ld", item);
    char *argv[] = {program, text, NULL};
    pid_t child = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork): it is the subject
    if (child == 0) {
        execv(program, argv);
        _exit(127);
    }
    if (child < 0)
        err(EXIT_FAILURE, "vfork");
    wait_for_success(child);
}

int main(int argc, char **argv)
{
    if (argc != 4)
        errx(EXIT_FAILURE, "usage: bare_loop LANES COUNT PROGRAM");
    long lanes = strtol(argv[1], NULL, 10), count = strtol(argv[2], NULL, 10);
    for (long lane = 0; lane < lanes; lane++) {
        pid_t child = fork();
        if (child < 0)
            err(EXIT_FAILURE, "fork");
        if (child > 0)
            continue;
        for (long item = lane; item < count; item += lanes)
            run_once(argv[3], item);
        return EXIT_SUCCESS;
    }
    for (long lane = 0; lane < lanes; lane++)
        wait_for_success(-1);
    return EXIT_SUCCESS;
}
