/* JOBS on the command line, and id sets to and from the daemon. */
#pragma once

#include "verb.h"

#include <jansson.h>

/* Adds ids, ranges and 'last', parted by commas or blanks. False when it is no such list. */
bool selection_parse(const char *text, struct selector *selector);
/* Puts the operands into `call->selector`, in the order named, and gives it as parameters. Dies
 * when it is empty, unless the verb's operands are optional. */
json_t *selection_params(struct invocation *call);
/* The id that one operand names. */
int64_t selection_one(const char *text);
/* Adds the jobs that a selector matches now. */
void selection_resolve(struct selector *selector, struct id_set *ids);
/* Calls `visit` for each job of a selection, by rising id. Takes over `params`. */
void selection_each(json_t *params, void (*visit)(json_t *job, void *context), void *context);

/* Reads an id set, or a plain list of ids. */
void ids_from_json(const json_t *list, struct id_set *ids);
/* A selection of those of these jobs that still exist. */
json_t *ids_to_params(const struct id_set *ids);
/* "3 5-9", with "..." for the ranges past `most`. The caller frees it. */
char *ids_to_text(const struct id_set *ids, size_t most);
/* Prints each id of an id set on a line, or with `json` each job. */
void ids_print(const json_t *list, bool json);
