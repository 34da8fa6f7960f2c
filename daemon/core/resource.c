/* Resources that all pools share. A job that was passed over for want of one reserves what it
 * needs against all that rank after it, so small requests cannot starve a large one. */
#include "internal.h"

#include "need.h"
#include "strlist.h"

#include <inttypes.h>
#include <stdio.h>

static struct resource *find_resource(const struct core *core, const char *name, size_t length)
{
    for (size_t i = 0; i < core->resource_count; i++)
        if (strncmp(core->resources[i].name, name, length) == 0 && !core->resources[i].name[length])
            return &core->resources[i];
    return NULL;
}

/* Needs were checked when they came in. */
static struct need need_of(const char *item)
{
    struct need need = {0};
    struct failure ignored;
    need_parse(item, &need, &ignored);
    return need;
}

static int64_t count_needed(const struct buffer *needs, const char *name)
{
    int64_t count = 0;
    STRLIST_FOREACH(item, needs) {
        struct need need = need_of(item);
        count += strcmp(need.name, name) == 0 ? need.count : 0;
    }
    return count;
}

const struct buffer *job_needs(const struct job *job)
{
    return job->extra && GIVEN(job_plan(job), PLAN_NEED) ? &job_plan(job)->need
                                                         : &job->pool->settings.need;
}

bool core_check_needs(const struct core *core, const struct buffer *needs, struct failure *failure)
{
    size_t count = 0;
    STRLIST_FOREACH(item, needs) {
        struct need need = need_of(item);
        const struct resource *resource = find_resource(core, need.name, strlen(need.name));
        if (!resource)
            return fail(
                failure, FAILURE_INVALID,
                "need: there is no resource '%s'; define it under 'resources' in the config file",
                need.name);
        if (++count > core->resource_count || count_needed(needs, need.name) != need.count)
            return fail(failure, FAILURE_INVALID, "need: a resource is named twice; write NAME=N");
        if (need.count > resource->total)
            return fail(failure, FAILURE_INVALID,
                        "need: %" PRId64 " %s can never be had: there are %" PRId64 " in all",
                        need.count, need.name, resource->total);
    }
    return true;
}

static bool is_short(const struct core *core, const struct job *job, struct shortage *shortage)
{
    const struct resource *resource = shortage->resource;
    int64_t spare = resource ? resource->total - resource->used - shortage->count : -1;
    for (size_t i = 0; spare >= 0 && i < core->starved_count; i++) {
        const struct job *other = core->starved[i];
        if (other == job || other->pool->record.paused || !user_may_start(core, other) ||
            !job_claims_before(core, other, job))
            continue;
        spare -= count_needed(job_needs(other), resource->name);
        shortage->reserved_by = spare < 0 ? other->id : 0;
    }
    return spare < 0;
}

bool resources_available(const struct core *core, const struct job *job, struct shortage *shortage)
{
    STRLIST_FOREACH(item, job_needs(job)) {
        struct need need = need_of(item);
        struct shortage found = {find_resource(core, need.name, strlen(need.name)),
                                 .count = need.count};
        if (is_short(core, job, &found)) {
            snprintf(found.name, sizeof found.name, "%s", need.name);
            if (shortage)
                *shortage = found;
            return false;
        }
    }
    return true;
}

static void choose_units(const struct resource *resource, int64_t count, struct buffer *units)
{
    if (!resource->units) {
        AUTO_FREE char *item = xasprintf("%s#%" PRId64, resource->name, count);
        strlist_add(units, item);
        return;
    }
    buffer_append(units, resource->name, strlen(resource->name));
    for (int64_t i = 0, taken = 0; taken < count; i++) {
        if (!resource->units[i].holder) {
            buffer_append(units, taken++ ? "," : "=", 1);
            buffer_append(units, resource->units[i].name, strlen(resource->units[i].name));
        }
    }
    buffer_append(units, "", 1);
}

void resources_take(struct core *core, struct job *job)
{
    STRLIST_FOREACH(item, job_needs(job)) {
        struct need need = need_of(item);
        choose_units(find_resource(core, need.name, strlen(need.name)), need.count,
                     &job->run->units);
    }
    resources_account(core, job, true);
    if (!job->run->units.size)
        return;
    /* The order of claims changes, so a job that gave way may now go. */
    core->users[job->user].turn = ++core->turns;
    if (core->starved_count)
        resources_touch_queues(core);
}

void resources_touch_queues(struct core *core)
{
    for (struct pool *pool = core->pools; pool; pool = pool->hh.next)
        if (!LIST_EMPTY(&pool->lanes))
            pool_touch(core, pool);
}

/* `list` is "=a,b". A unit that a reload took away no longer counts. */
static int64_t set_holder(struct resource *resource, const char *list, int64_t holder)
{
    int64_t count = 0;
    while (*list++) {
        size_t length = strcspn(list, ",");
        count += !resource->units;
        for (int64_t i = 0; resource->units && i < resource->total; i++) {
            if (strncmp(resource->units[i].name, list, length) == 0 &&
                !resource->units[i].name[length]) {
                resource->units[i].holder = holder;
                count++;
            }
        }
        list += length;
    }
    return count;
}

void resources_account(struct core *core, const struct job *job, bool held)
{
    STRLIST_FOREACH(item, &job->run->units) {
        size_t length = strcspn(item, "=#");
        struct resource *resource = find_resource(core, item, length);
        if (!resource)
            continue;
        int64_t count = item[length] == '#'
                            ? strtoll(item + length + 1, NULL, 10)
                            : set_holder(resource, item + length, held ? job->id : 0);
        resource->used += held ? count : -count;
    }
    if (!held && job->run->units.size)
        resources_touch_queues(core);
}

bool resources_held_by(const struct job *job, const char *name)
{
    STRLIST_FOREACH(item, &job->run->units)
        if (strcspn(item, "=#") == strlen(name) && strncmp(item, name, strlen(name)) == 0)
            return true;
    return false;
}

void resources_set_starved(struct core *core, struct job *job, bool starved)
{
    struct failure hopeless;
    if (job->starved == starved || (starved && !core_check_needs(core, job_needs(job), &hopeless)))
        return;
    job->starved = starved;
    if (starved) {
        core->starved = xreallocarray(core->starved, core->starved_count + 1, sizeof(struct job *));
        core->starved[core->starved_count++] = job;
        return;
    }
    size_t at = 0;
    while (core->starved[at] != job)
        at++;
    /* With the oldest in front, a search for reservations ends early. */
    memmove(core->starved + at, core->starved + at + 1,
            (--core->starved_count - at) * sizeof(struct job *));
    resources_touch_queues(core);
}

void resources_free(struct core *core)
{
    for (size_t i = 0; i < core->resource_count; i++) {
        struct resource *resource = &core->resources[i];
        for (int64_t unit = 0; resource->units && unit < resource->total; unit++)
            free(resource->units[unit].name);
        free(resource->units);
        free(resource->name);
    }
    free(core->resources);
}

static struct resource resource_from(const struct resource_definition *definition)
{
    struct resource resource = {.name = xstrdup(definition->name), .total = definition->count};
    if (definition->units->size)
        resource.units = xcalloc((size_t)resource.total, sizeof *resource.units);
    struct unit *unit = resource.units;
    STRLIST_FOREACH(name, definition->units)
        if (unit)
            unit++->name = xstrdup(name);
    return resource;
}

void core_set_resources(struct core *core, const struct resource_definition *definitions,
                        size_t count)
{
    resources_free(core);
    core->resources = xcalloc(count, sizeof *core->resources);
    core->resource_count = count;
    for (size_t i = 0; i < count; i++)
        core->resources[i] = resource_from(&definitions[i]);
    for (struct pool *pool = core->pools; pool; pool = pool->hh.next) {
        const struct job *job;
        TAILQ_FOREACH(job, &pool->busy, link)
            resources_account(core, job, true);
    }
    while (core->starved_count)
        resources_set_starved(core, core->starved[0], false);
    resources_touch_queues(core);
    core_settle(core);
}
