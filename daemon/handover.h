/* Keeps a daemon that a client starts and one that systemd starts from competing for an instance.
 */
#pragma once

#include "failure.h"

/* Where the user has enabled tpoold.socket for this instance, starts the service and sets `taken`.
 */
bool handover_to_unit(const char *directory, bool *taken, struct failure *failure);
/* Ends the instance's daemon, if it has one, as SIGTERM does, and waits until it has gone. */
bool handover_stop_daemon(const char *directory, struct failure *failure);
/* Refuses an instance on whose socket systemd listens. */
bool handover_check_socket(const char *directory, struct failure *failure);
