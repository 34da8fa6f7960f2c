/* Under a daemon that serves many users the worker stays root, and whatever it starts for a job
 * becomes the job's owner. */
#pragma once

#include "identity.h"

/* Holds until the next call. `text` is an identity, or NULL where jobs run as the worker does. */
void owner_set(const char *text);
/* As it was set. */
const char *owner_text(void);
/* NULL where jobs run as the worker does. */
const struct identity *owner_get(void);

/* Lets the owner open a pipe or terminal anew, as `echo >/dev/stdout` does. -1 is passed over. */
bool owner_give(int descriptor);
/* For a child that shares the worker's memory, and will exec or exit. False, with errno. */
bool owner_become(void);
