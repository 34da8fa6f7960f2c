/* What the jobs of a batch say of each other. */
#include "batch.h"

#include "strlist.h"
#include "tpool_limits.h"

/* The entries that have a text, sorted by it and then by index. */
struct text_index {
    struct labelled {
        const char *text;
        size_t index;
    } * items;
    size_t count;
};

static int by_text(const void *left, const void *right)
{
    const struct labelled *a = left, *b = right;
    int order = strcmp(a->text, b->text);
    return order ? order : (a->index > b->index) - (a->index < b->index);
}

static struct text_index index_by(const struct batch *batch, bool key)
{
    struct text_index index = {xreallocarray(NULL, batch->count, sizeof *index.items)};
    for (size_t i = 0; i < batch->count; i++) {
        const char *text = key ? batch->entries[i].job.key : batch->entries[i].job.name;
        if (text)
            index.items[index.count++] = (struct labelled){text, i};
    }
    qsort(index.items, index.count, sizeof *index.items, by_text);
    return index;
}

static size_t first_with(const struct text_index *index, const char *text)
{
    size_t low = 0, high = index->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (strcmp(index->items[middle].text, text) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool link_names(struct batch *batch, struct batch_entry *entry,
                       const struct text_index *names, struct failure *failure)
{
    for (int any = 0; entry->parent_names && any < 2; any++) {
        STRLIST_FOREACH(name, &entry->parent_names[any]) {
            size_t first = first_with(names, name), at = first;
            for (; at < names->count && strcmp(names->items[at].text, name) == 0; at++)
                batch_add_dependency(&entry->job, batch_reference(names->items[at].index), any);
            if (at == first)
                return fail(failure, FAILURE_INVALID, "%s: no job of this batch is named '%.80s'",
                            any ? "after_any" : "after", name);
            if (!batch_count_bytes(batch, (at - first) * sizeof(struct dependency), failure))
                return false;
        }
    }
    return entry->job.dependency_count <= LIMIT_DEPENDENCIES ||
           fail(failure, FAILURE_LIMIT, "a job may have %d dependencies at most",
                LIMIT_DEPENDENCIES);
}

static void link_keys(struct batch *batch)
{
    struct text_index keys = index_by(batch, true);
    for (size_t i = 1, first = 0; i < keys.count; i++) {
        if (strcmp(keys.items[i].text, keys.items[first].text) == 0)
            batch->entries[keys.items[i].index].existing = batch_reference(keys.items[first].index);
        else
            first = i;
    }
    free(keys.items);
}

struct visit {
    size_t index, next;
};

/* The index of a job on a cycle, or -1. A depth-first search with a stack of its own. */
static long find_cycle(const struct batch *batch)
{
    enum {
        UNSEEN,
        OPEN,
        CLOSED
    };
    AUTO_FREE char *marks = xcalloc(batch->count, 1);
    AUTO_FREE struct visit *stack = xreallocarray(NULL, batch->count, sizeof *stack);
    for (size_t root = 0, depth = 0; root < batch->count; root++) {
        if (marks[root] == UNSEEN)
            stack[depth++] = (struct visit){root, 0};
        while (depth) {
            size_t index = stack[depth - 1].index, next = stack[depth - 1].next++;
            const struct batch_entry *entry = &batch->entries[index];
            bool is_done = next == (entry->existing ? 1 : entry->job.dependency_count);
            marks[index] = is_done ? CLOSED : OPEN;
            depth -= is_done;
            int64_t parent = is_done           ? 0
                             : entry->existing ? entry->existing
                                               : entry->job.dependencies[next].parent;
            if (parent < 0 && marks[-1 - parent] == OPEN)
                return (long)(-1 - parent);
            if (parent < 0 && marks[-1 - parent] == UNSEEN)
                stack[depth++] = (struct visit){(size_t)(-1 - parent), 0};
        }
    }
    return -1;
}

bool batch_link(struct batch *batch, long *culprit, struct failure *failure)
{
    struct text_index names = index_by(batch, false);
    size_t linked = 0;
    while (linked < batch->count && link_names(batch, &batch->entries[linked], &names, failure))
        linked++;
    free(names.items);
    *culprit = (long)linked;
    if (linked < batch->count)
        return false;
    link_keys(batch);
    *culprit = find_cycle(batch);
    if (*culprit < 0)
        return true;
    const char *name = batch->entries[*culprit].job.name;
    return fail(failure, FAILURE_INVALID, "job '%.80s' is on a cycle of dependencies",
                name ? name : "");
}
