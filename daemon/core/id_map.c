#include "id_map.h"

#include "hash.h"

enum {
    PAGE_IDS = 128,
};

struct id_page {
    int64_t number;
    int used;
    UT_hash_handle hh;
    void *values[PAGE_IDS];
};

static struct id_page *find_page(const struct id_map *map, int64_t id)
{
    int64_t number = id / PAGE_IDS;
    struct id_page *page;
    HASH_FIND(hh, map->pages, &number, sizeof number, page);
    return page;
}

void *id_map_get(const struct id_map *map, int64_t id)
{
    struct id_page *page = id < 0 ? NULL : find_page(map, id);
    return page ? page->values[id % PAGE_IDS] : NULL;
}

void id_map_set(struct id_map *map, int64_t id, void *value)
{
    struct id_page *page = find_page(map, id);
    if (!page) {
        page = xcalloc(1, sizeof *page);
        page->number = id / PAGE_IDS;
        HASH_ADD(hh, map->pages, number, sizeof page->number, page);
    }
    int change = (value != NULL) - (page->values[id % PAGE_IDS] != NULL);
    page->values[id % PAGE_IDS] = value;
    page->used += change;
    map->count += change;
    if (page->used == 0) {
        HASH_DEL(map->pages, page);
        free(page);
    }
}

void id_map_clear(struct id_map *map, void (*release)(void *value))
{
    struct id_page *page = map->pages;
    HASH_CLEAR(hh, map->pages);
    map->count = 0;
    while (page) {
        struct id_page *next = page->hh.next;
        for (int i = 0; i < PAGE_IDS; i++)
            if (page->values[i])
                release(page->values[i]);
        free(page);
        page = next;
    }
}
