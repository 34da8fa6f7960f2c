#pragma once

#include "buffer.h"

#include <sys/types.h>

/* Adds the PATH, HOME and USER of a user's plain login to a strlist. */
void login_add_env(struct buffer *env, uid_t uid);
/* "/" for a user with no account. It lasts until the next call here. */
const char *login_home(uid_t uid);
