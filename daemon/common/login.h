#pragma once

#include "buffer.h"

/* Adds a plain login's PATH, HOME and USER to a strlist. */
void login_add_env(struct buffer *env);
