/* The instance folder: taking it, its socket, and which config file goes with it. */
#pragma once

#include "failure.h"

#include <limits.h>

struct home {
    char directory[PATH_MAX]; /* absolute */
    char *config;             /* absolute; NULL where there is no place for one */
    bool config_is_optional;
    char *system_socket; /* absolute; NULL unless it serves many users */
    const char *group;   /* that may connect there */
    bool is_activated;   /* the listener is systemd's, and so is its name */
    int lock, listener;
};

/* For `tpoold --system`; call it first. `group` may be NULL. */
bool home_choose_system(struct home *home, const char *group, struct failure *failure);
/* Call before home_enter, which changes the working directory. `named` may be NULL. */
bool home_choose_config(struct home *home, const char *named, bool like_last_time,
                        struct failure *failure);
/* Makes the folder, enters it and takes its lock. FAILURE_FULL where another daemon has that. */
bool home_enter(struct home *home, struct failure *failure);
bool home_make_subfolders(const struct home *home, struct failure *failure);
bool home_lock(struct home *home, struct failure *failure);
bool home_listen(struct home *home, struct failure *failure);
/* For the next daemon that a client starts. */
void home_remember_config(const struct home *home, bool was_read);
/* Removes the socket, which tells clients that the daemon did not crash. */
void home_leave(struct home *home);
