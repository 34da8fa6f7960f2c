#pragma once

#include "verb.h"

/* Prints the help of the verb or group that `words` start with, or else the overview. */
void help_for_words(char *const *words);
/* "keep-alive": a flag's long name, without the dashes before it. The caller frees it. */
char *help_flag_name(const struct field *field);
