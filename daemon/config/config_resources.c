#include "config_sections.h"

#include "need.h"
#include "nvidia.h"
#include "quantity.h"
#include "strlist.h"

#include <inttypes.h>
#include <stdio.h>

#define GPU "gpu"

enum {
    UNITS_MAX = 4096,
};

static bool fail_too_many_units(struct failure *failure)
{
    return fail(failure, FAILURE_LIMIT, "a resource may have %d named units at most", UNITS_MAX);
}

static void number_units(struct config_resource *resource)
{
    for (int64_t unit = 0; unit < resource->count; unit++) {
        char digits[24];
        snprintf(digits, sizeof digits, "%" PRId64, unit);
        strlist_add(&resource->units, digits);
    }
}

static bool read_units(const struct yaml_value *list, struct config_resource *resource,
                       struct failure *failure)
{
    if (list->count > UNITS_MAX)
        return fail_too_many_units(failure);
    for (size_t i = 0; i < list->count; i++) {
        const char *unit = list->entries[i].value->text;
        if (!unit || !*unit || strpbrk(unit, ", \t\n"))
            return fail(failure, FAILURE_INVALID,
                        "item %zu: a unit is one word without commas, as in [0, 1]", i + 1);
        if (strlist_has(&resource->units, unit))
            return fail(failure, FAILURE_INVALID, "the unit '%.80s' is given twice", unit);
        strlist_add(&resource->units, unit);
        resource->count++;
    }
    return true;
}

static bool read_resource(const struct yaml_value *value, struct config_resource *resource,
                          struct failure *failure)
{
    if (!name_check(resource->name, failure))
        return false;
    if (value->kind == YAML_LIST)
        return read_units(value, resource, failure);
    if (!value->text || !integer_parse(value->text, &resource->count, failure) ||
        resource->count < 0 || resource->count > INT32_MAX)
        return fail(failure, FAILURE_INVALID,
                    "expected a count from 0 to %d, or a list of units such as [0, 1]", INT32_MAX);
    if (strcmp(resource->name, GPU) != 0)
        return true;
    /* With a bare count every job would be free to take the first card. */
    if (resource->count > UNITS_MAX)
        return fail_too_many_units(failure);
    number_units(resource);
    return true;
}

static void add_machine_cards(struct config *config)
{
    for (size_t i = 0; i < config->resource_count; i++)
        if (strcmp(config->resources[i].name, GPU) == 0)
            return;
    int64_t count = nvidia_card_count("");
    if (count == 0)
        return;
    struct config_resource *cards = &config->resources[config->resource_count++];
    *cards = (struct config_resource){.name = xstrdup(GPU), .count = count};
    number_units(cards);
}

bool config_read_resources(const struct yaml_value *section, struct config *config,
                           struct failure *failure)
{
    size_t count = section ? section->count : 0;
    config->resources = xcalloc(count + 1, sizeof *config->resources);
    for (size_t i = 0; i < count; i++) {
        const struct yaml_entry *entry = &section->entries[i];
        struct config_resource *resource = &config->resources[config->resource_count++];
        resource->name = xstrdup(entry->key->text);
        if (!read_resource(entry->value, resource, failure))
            return yaml_fail_at_key(entry, failure);
    }
    add_machine_cards(config);
    return true;
}
