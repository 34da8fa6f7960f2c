#pragma once

#include "verb.h"

/* Parses the words after the verb, moving the operands to their front. Dies of bad usage. False
 * when help was asked for. */
bool options_parse(struct invocation *call, char **words);
void options_free(struct invocation *call);
