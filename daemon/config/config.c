#include "config.h"

#include "config_sections.h"
#include "tpool_limits.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>

struct sections {
    uint64_t given;
    const struct yaml_entry *pools, *resources, *retention;
};

static const struct field section_rows[] = {
    {FIELD(sections, pools, FIELD_NESTED), "the settings of each pool, by name"},
    {FIELD(sections, resources, FIELD_NESTED), "the count or units of each resource, by name"},
    {FIELD(sections, retention, FIELD_NESTED), "when finished jobs are deleted"},
};
static const struct field_table section_table = FIELD_TABLE(sections, section_rows);

struct retention {
    uint64_t given;
    int64_t age, count;
};

enum retention_row {
    RETENTION_AGE,
    RETENTION_COUNT,
};

/* 0 is refused: some write it for "no limit", and it would delete every result. */
static const struct field retention_rows[] = {
    [RETENTION_AGE] = {FIELD(retention, age, FIELD_DURATION), "keep finished jobs this long",
                       .min = 1},
    [RETENTION_COUNT] = {FIELD(retention, count, FIELD_INT), "keep this many", .min = 1},
};
static const struct field_table retention_table = FIELD_TABLE(retention, retention_rows);

static const struct config empty_config = {.retention_age = -1, .retention_count = -1};

static bool read_file(const char *path, struct buffer *text, struct failure *failure)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return fail_errno(failure, "cannot read %s", path);
    buffer_reserve(text, LIMIT_CONFIG_BYTES + 1);
    text->size = fread(text->data, 1, LIMIT_CONFIG_BYTES + 1, file);
    bool ok = !ferror(file) || fail_errno(failure, "cannot read %s", path);
    fclose(file);
    return ok && (text->size <= LIMIT_CONFIG_BYTES ||
                  fail(failure, FAILURE_LIMIT, "%.400s: a config file may be %d MiB at most", path,
                       LIMIT_CONFIG_BYTES >> 20));
}

static bool read_retention(const struct yaml_value *section, struct config *config,
                           struct failure *failure)
{
    struct retention retention = {0};
    if (!fields_from_yaml((const struct field_table *[]){&retention_table, NULL},
                          (void *[]){&retention}, section, failure))
        return false;
    if (GIVEN(&retention, RETENTION_AGE))
        config->retention_age = retention.age;
    if (GIVEN(&retention, RETENTION_COUNT))
        config->retention_count = retention.count;
    return true;
}

static const struct yaml_value *content(const struct yaml_entry *section)
{
    return section ? section->value : NULL;
}

static bool read_sections(const struct yaml_value *root, int64_t cpus, struct config *config,
                          struct failure *failure)
{
    struct sections sections = {0};
    return fields_from_yaml((const struct field_table *[]){&section_table, NULL},
                            (void *[]){&sections}, root, failure) &&
           yaml_expect_map(sections.retention, failure) &&
           yaml_expect_map(sections.resources, failure) &&
           yaml_expect_map(sections.pools, failure) &&
           read_retention(content(sections.retention), config, failure) &&
           config_read_resources(content(sections.resources), config, failure) &&
           config_read_pools(content(sections.pools), cpus, config, failure);
}

bool config_load(const char *path, int64_t cpus, struct config *config, struct failure *failure)
{
    CLEANUP(buffer_free) struct buffer text = {0};
    CLEANUP(yaml_tree_free) struct yaml_tree tree = {0};
    *config = empty_config;
    if (path && !(read_file(path, &text, failure) &&
                  yaml_tree_parse(path, text.data, text.size, &tree, failure)))
        return false;
    if (read_sections(tree.root, cpus, config, failure))
        return true;
    config_free(config);
    return false;
}

void config_free(struct config *config)
{
    for (size_t i = 0; i < config->pool_count; i++) {
        free(config->pools[i].name);
        pool_settings_free(&config->pools[i].settings);
    }
    for (size_t i = 0; i < config->resource_count; i++) {
        free(config->resources[i].name);
        buffer_free(&config->resources[i].units);
    }
    free(config->pools);
    json_decref(config->pool_indices);
    free(config->resources);
    *config = empty_config;
}
