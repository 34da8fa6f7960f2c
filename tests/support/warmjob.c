/* A warm program in C. It prints how it ran, its arguments, its job's id, its folder and stdin. */
#include "tpool.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    static int runs;
    bool warm = tpool_warm(&argc, &argv);
    char folder[PATH_MAX];
    printf("%s run %d of job %s in %s:", warm ? "warm" : "cold", ++runs, getenv("TPOOL_JOB_ID"),
           getcwd(folder, sizeof folder));
    for (int i = 1; i < argc; i++)
        printf(" [%s]", argv[i]);
    for (int byte; (byte = getchar()) != EOF;)
        putchar(byte);
    return argc - 1;
}
