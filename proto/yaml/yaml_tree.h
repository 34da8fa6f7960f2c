/* A YAML file as a tree that knows its lines. Aliases and `<<` are resolved. Repeated keys, tags,
 * deep nesting and aliases that multiply without measure are refused, so a reader may recurse. */
#pragma once

#include "failure.h"

#include <stddef.h>

enum yaml_kind {
    YAML_TEXT,
    YAML_LIST,
    YAML_MAP,
};

struct yaml_entry {
    const struct yaml_value *key; /* text; NULL in a list */
    const struct yaml_value *value;
    bool merged; /* from `<<`; these come after the map's own */
};

struct yaml_value {
    enum yaml_kind kind;
    const char *file;
    size_t line; /* from 1 */
    char *text;  /* holds no NUL; NULL unless the kind is YAML_TEXT */
    bool plain;  /* unquoted, so it may stand for a number, a truth or null */
    struct yaml_entry *entries;
    size_t count;
};

struct yaml_tree {
    const struct yaml_value *root; /* NULL for a file with nothing in it */
    struct yaml_node *nodes;
};

/* `file` is the name for messages and must outlive the tree. Every failure starts with
 * "FILE:LINE: ". The zeroed `tree` must be freed whatever the result. */
bool yaml_tree_parse(const char *file, const char *data, size_t size, struct yaml_tree *tree,
                     struct failure *failure);
void yaml_tree_free(struct yaml_tree *tree);

/* True for NULL, a key with nothing after it, `~` and `null`. */
bool yaml_value_is_null(const struct yaml_value *value);
/* Put "FILE:LINE: " and "FILE:LINE: KEY: " before the message, and return false. */
bool yaml_fail_at(const struct yaml_value *value, struct failure *failure);
bool yaml_fail_at_key(const struct yaml_entry *entry, struct failure *failure);
