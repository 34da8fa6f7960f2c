/* Pointers by job id. Ids come in runs, so they are kept in pages: about 8 bytes an entry. A zeroed
 * map is empty. */
#pragma once

#include <stdint.h>

struct id_map {
    struct id_page *pages;
    int64_t count;
};

void *id_map_get(const struct id_map *map, int64_t id);
/* NULL removes the entry. */
void id_map_set(struct id_map *map, int64_t id, void *value);
/* Empties the map, handing each value to `release`. */
void id_map_clear(struct id_map *map, void (*release)(void *value));
