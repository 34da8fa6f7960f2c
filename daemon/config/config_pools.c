#include "config_sections.h"

#include "need.h"
#include "strlist.h"

#include <inttypes.h>
#include <jansson.h>

/* JSON objects serve as hash tables, so that a file of many pools is still read at once. */
struct pool_reader {
    const struct yaml_value *section;
    int64_t cpus;
    json_t *resource_counts, *pool_indices;
    struct overflow_link *links; /* one a pool */
};

struct overflow_link {
    struct overflow_link *next;
    const struct overflow_link *reached_from;
};

/* A failure of settings starts with the one at fault, whose line is then the best to show. */
static bool fail_in_pool(const struct yaml_entry *pool, struct failure *failure)
{
    AUTO_FREE char *word = xmemdup(failure->message, strcspn(failure->message, ": "));
    const struct yaml_entry *setting = field_yaml_entry(
        &pool_settings_table, field_find(&pool_settings_table, word, NAMING_USER), pool->value);
    fail_within(failure, "pool %s", pool->key->text);
    return yaml_fail_at(setting ? setting->key : pool->key, failure);
}

static bool check_needs(const struct pool_reader *reader, const struct buffer *needs,
                        struct failure *failure)
{
    json_auto_t *sums = json_object();
    STRLIST_FOREACH(text, needs) {
        struct need need;
        if (!need_parse(text, &need, failure))
            return false;
        const json_t *total = json_object_get(reader->resource_counts, need.name);
        if (!total)
            return fail(failure, FAILURE_INVALID,
                        "need: there is no resource '%s'; name it under 'resources'", need.name);
        need.count += json_integer_value(json_object_get(sums, need.name));
        if (need.count > json_integer_value(total))
            return fail(failure, FAILURE_INVALID, "need: %" PRId64 " %s, of only %lld", need.count,
                        need.name, json_integer_value(total));
        json_object_set_new(sums, need.name, json_integer(need.count));
    }
    return true;
}

static bool link_overflow(struct pool_reader *reader, size_t index, const char *target,
                          struct failure *failure)
{
    const json_t *found = target ? json_object_get(reader->pool_indices, target) : NULL;
    if (found)
        reader->links[index].next = &reader->links[json_integer_value(found)];
    return found || !target || strcmp(target, POOL_DEFAULT_NAME) == 0 ||
           fail(failure, FAILURE_INVALID, "on-full: this file has no pool '%s'", target);
}

static bool read_pool(struct pool_reader *reader, size_t index, struct config_pool *pool,
                      struct failure *failure)
{
    const struct yaml_entry *entry = &reader->section->entries[index];
    pool->name = xstrdup(entry->key->text);
    if (!name_check(pool->name, failure))
        return yaml_fail_at(entry->key, failure);
    if (!yaml_expect_map(entry, failure) ||
        !fields_from_yaml((const struct field_table *[]){&pool_settings_table, NULL},
                          (void *[]){&pool->settings}, entry->value, failure))
        return false;
    CLEANUP(pool_settings_free) struct pool_settings resolved = {0};
    return (pool_settings_resolve(&pool->settings, reader->cpus, &resolved, failure) &&
            check_needs(reader, &resolved.need, failure) &&
            link_overflow(reader, index, pool_settings_overflow(&resolved), failure)) ||
           fail_in_pool(entry, failure);
}

static bool check_cycles(const struct pool_reader *reader, struct failure *failure)
{
    for (size_t i = 0; i < reader->section->count; i++) {
        struct overflow_link *start = &reader->links[i], *link = start;
        for (; link && !link->reached_from; link = link->next)
            link->reached_from = start;
        if (link && link->reached_from == start) {
            fail(failure, FAILURE_INVALID, "on-full: its overflow leads back to itself");
            return fail_in_pool(&reader->section->entries[link - reader->links], failure);
        }
    }
    return true;
}

bool config_read_pools(const struct yaml_value *section, int64_t cpus, struct config *config,
                       struct failure *failure)
{
    if (!section || section->count == 0)
        return true;
    json_auto_t *counts = json_object();
    json_t *indices = config->pool_indices = json_object();
    for (size_t i = 0; i < config->resource_count; i++)
        json_object_set_new(counts, config->resources[i].name,
                            json_integer(config->resources[i].count));
    for (size_t i = 0; i < section->count; i++)
        json_object_set_new(indices, section->entries[i].key->text, json_integer((json_int_t)i));
    AUTO_FREE struct overflow_link *links = xcalloc(section->count, sizeof *links);
    struct pool_reader reader = {section, cpus, counts, indices, links};
    config->pools = xcalloc(section->count, sizeof *config->pools);
    for (size_t i = 0; i < section->count; i++)
        if (!read_pool(&reader, i, &config->pools[config->pool_count++], failure))
            return false;
    return check_cycles(&reader, failure);
}

const struct pool_settings *config_pool_settings(const struct config *config, const char *name)
{
    const json_t *index = json_object_get(config->pool_indices, name);
    return index ? &config->pools[json_integer_value(index)].settings : NULL;
}
