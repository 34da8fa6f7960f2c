/* The command of a map, and how an item goes into it. */
#pragma once

#include "buffer.h"
#include "failure.h"

#include <jansson.h>
#include <stdint.h>

struct map_template {
    struct buffer words; /* a strlist */
    json_t *fixed;       /* for each word its JSON, or null where it has a placeholder */
    struct buffer scratch;
};

/* Refuses a command that would paste an item into the text of a shell. `is_shell_text` says that
 * `argv` is the sh -c TEXT that -c made. */
bool map_template_init(struct map_template *template, const struct buffer *argv, bool is_shell_text,
                       struct failure *failure);
/* The arguments for an item; `number` counts from 1. Adds their length to `bytes`. */
json_t *map_template_fill(struct map_template *template, const char *item, int64_t number,
                          size_t *bytes);
void map_template_free(struct map_template *template);
