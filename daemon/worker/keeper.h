/* Keeps a program below the worker, yet out of every job's tree.
 *
 * The program's parent is a small process that has no exit signal, and wait4 passes over such a
 * child. The program cannot be that child itself, as exec would give it SIGCHLD again. */
#pragma once

#include "spawn.h"

struct keeper {
    pid_t pid;  /* 0 when there is none */
    int handle; /* readable once the program has ended */
};

/* The program's stderr is `spawn->output` too, and `channel` is its WARM_CHANNEL. It is killed when
 * the worker dies. False, with errno, where no process can be made. */
bool keeper_start(struct keeper *keeper, const struct spawn *spawn, int channel);
/* Kills the program's process group. Returns the program's exit code as a shell would give it. */
int keeper_stop(struct keeper *keeper);
