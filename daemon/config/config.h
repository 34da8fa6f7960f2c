/* The config file, read and checked. */
#pragma once

#include "pool_settings.h"

struct config_pool {
    char *name;
    struct pool_settings settings; /* as given; they resolve */
};

struct config_resource {
    char *name;
    int64_t count;
    struct buffer units; /* a strlist of `count` names without commas; empty for a plain count */
};

struct config {
    struct config_pool *pools;
    size_t pool_count;
    struct json_t *pool_indices; /* by name */
    struct config_resource *resources;
    size_t resource_count;
    /* `retention: {age: D, count: N}`: finished jobs past either are deleted. -1 keeps all. */
    int64_t retention_age, retention_count;
};

/* `path` may be NULL, for no file. Where the file names no `gpu`, the machine's NVIDIA cards are
 * that resource. Each pool resolves, its needs can be met, and its overflow leads without a cycle
 * to a pool of the file or to the default one. A failure names the file, line and key, and leaves
 * `config` empty. */
bool config_load(const char *path, int64_t cpus, struct config *config, struct failure *failure);
/* NULL where the file does not name that pool. */
const struct pool_settings *config_pool_settings(const struct config *config, const char *name);
void config_free(struct config *config);
