/* Where an instance lives. Nothing here allocates. */
#pragma once

#include "failure.h"

#include <limits.h>
#include <sys/un.h>

#define INSTANCE_SOCKET "socket"
#define INSTANCE_LOCK "lock"
#define INSTANCE_LOG "tpoold.log"

/* $TPOOL_DIR, else $XDG_STATE_HOME/tpool, else ~/.local/state/tpool. */
bool instance_directory(char path[PATH_MAX], struct failure *failure);
/* Of the daemon that serves many users: $TPOOL_SYSTEM_SOCKET, else /run/tpool/socket. */
const char *instance_system_socket(void);
/* $HOME, else the account's; NULL when there is none. */
const char *instance_home(void);
/* An address holds 107 bytes, so this one goes through the open folder, however long its path. */
bool instance_socket_address(int folder, const char *name, struct sockaddr_un *address);
