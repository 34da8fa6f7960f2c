/* The socket of `tpoold --system`, which lies outside the private folder. */
#pragma once

#include "failure.h"

/* Returns a listener that only root and the members of `group`, a name or a gid, can reach; or -1.
 */
int system_socket_listen(const char *path, const char *group, struct failure *failure);
