#include "id_set.h"

#include "xalloc.h"

#include <stdlib.h>

void id_set_append(struct id_set *set, struct id_range range)
{
    if (!set->ranges || set->count == set->capacity) {
        set->capacity = set->capacity * 2 + 2;
        set->ranges = xreallocarray(set->ranges, set->capacity, sizeof range);
    }
    set->ranges[set->count++] = range;
}

void id_set_add(struct id_set *set, int64_t id)
{
    struct id_range *tail = set->count ? &set->ranges[set->count - 1] : NULL;
    if (tail && tail->last == id - 1)
        tail->last = id;
    else if (tail && tail->first - 1 == id)
        tail->first = id;
    else
        id_set_append(set, (struct id_range){id, id});
}

static int by_first(const void *left, const void *right)
{
    const struct id_range *a = left, *b = right;
    return (a->first > b->first) - (a->first < b->first);
}

void id_set_normalize(struct id_set *set)
{
    if (set->count == 0)
        return;
    qsort(set->ranges, set->count, sizeof *set->ranges, by_first);
    size_t kept = 0;
    for (size_t i = 0; i < set->count; i++) {
        struct id_range range = {set->ranges[i].first, set->ranges[i].last};
        if (kept == 0 || range.first - 1 > set->ranges[kept - 1].last)
            set->ranges[kept++] = range;
        else if (range.last > set->ranges[kept - 1].last)
            set->ranges[kept - 1].last = range.last;
    }
    set->count = kept;
}

static int by_containment(const void *key, const void *element)
{
    int64_t id = *(const int64_t *)key;
    const struct id_range *range = element;
    return (id > range->last) - (id < range->first);
}

bool id_set_has(const struct id_set *set, int64_t id)
{
    return set->count && bsearch(&id, set->ranges, set->count, sizeof *set->ranges, by_containment);
}

int64_t id_set_size(const struct id_set *set)
{
    int64_t size = 0;
    for (size_t i = 0; i < set->count; i++)
        size += set->ranges[i].last - set->ranges[i].first + 1;
    return size;
}

void id_set_free(struct id_set *set)
{
    free(set->ranges);
    *set = (struct id_set){0};
}
