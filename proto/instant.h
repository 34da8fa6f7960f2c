/* Points in time as people write them, in microseconds since 1970. */
#pragma once

#include "failure.h"

#include <stdint.h>

/* ISO 8601, in local time unless it names a zone, or a bare HH:MM[:SS]: the next such time after
 * `now`. What is ambiguous is refused. */
bool instant_parse(const char *text, int64_t now, int64_t *instant, struct failure *failure);
