/* Going into the background. */
#pragma once

#include "failure.h"

/* Returns in a new process. The first one exits as that one does, or with 0 at detach_finish. */
bool detach_begin(struct failure *failure);
/* Lets go of the starter's stderr, for the log in the working directory. */
void detach_finish(void);
