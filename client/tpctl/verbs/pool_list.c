#include "verb.h"

#ifdef TPCTL_FULL
#include "job.h"
#include "report.h"
#include "session.h"
#include "table.h"
#include "text.h"

#include <ctype.h>
#include <string.h>

/* Each shows the member that has its title in lower case. */
static const struct table_column columns[] = {
    {"NAME"},          {"STATE"},           {"CORE", true},     {"MAX", true},
    {"QUEUE", true},   {"WORKERS", true},   {"ACTIVE", true},   {"QUEUED", true},
    {"WAITING", true}, {"COMPLETED", true}, {"REJECTED", true},
};

static void add_pool(struct table *table, const json_t *pool)
{
    table_add_row(table);
    for (size_t column = 0; column < COUNT_OF(columns); column++) {
        AUTO_FREE char *key = xstrdup(columns[column].title);
        for (char *at = key; *at; at++)
            *at = (char)tolower(*at);
        bool is_paused = get_flag(pool, "paused") && strcmp(key, "state") == 0 &&
                         strcmp(get_word(pool, key), "running") == 0;
        table_set(table, column,
                  is_paused ? xstrdup("paused") : text_of(json_object_get(pool, key)), NULL);
    }
}

static int run(struct invocation *call)
{
    json_auto_t *result = session_call("pool.list", json_object());
    struct table *table = table_new(columns, COUNT_OF(columns));
    size_t i;
    json_t *pool;
    json_array_foreach(json_object_get(result, "pools"), i, pool) {
        if (call->format.json)
            report_json(pool);
        else
            add_pool(table, pool);
    }
    table_flush(table);
    table_free(table);
    return 0;
}
#endif

const struct verb verb_pool_list = {
    .name = "pool list",
    .summary = "List the pools",
    .traits = TAKES_JSON,
    .run = FULL_ONLY(run),
};
