#include "help.h"
#include "locate.h"
#include "options.h"
#include "report.h"
#include "session.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Were one of them closed, the daemon's socket would take its number and get the output. */
static void occupy_standard_descriptors(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDONLY) < 0)
            die("cannot open /dev/null: %s", strerror(errno));
}

#ifndef TPCTL_FULL
_Noreturn static void become_full_program(char **argv)
{
    static const char *const places[] = {FULL_DIR_FROM_BINDIR "/tpctl-full", "tpctl-full", NULL};
    char path[PATH_MAX];
    if (!locate_program(places, path))
        die("tpctl-full is missing from this installation");
    execv(path, argv);
    die("cannot run %s: %s", path, strerror(errno));
}
#endif

static int dispatch(char **argv)
{
    char **words = argv + 1;
    if (*words && strcmp(*words, "--system") == 0) {
        session_use_system();
        words++;
    }
    size_t used;
    struct invocation call = {verb_find(words, &used)};
#ifndef TPCTL_FULL
    if (!call.verb->run)
        become_full_program(argv);
#endif
    int code = 0;
    if (options_parse(&call, words + used)) {
        code = call.verb->run(&call);
    } else {
        words[used] = NULL;
        help_for_words(words);
    }
    options_free(&call);
    session_close();
    return code;
}

int main(int argc, char **argv)
{
    occupy_standard_descriptors();
    int code = 0;
    if (argc > 1 && strcmp(argv[1], "--version") == 0)
        printf("tpctl %s\n", tpool_version());
    else if (argc > 0)
        code = dispatch(argv);
    report_flush();
    return code;
}
