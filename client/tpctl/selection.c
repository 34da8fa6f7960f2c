#include "selection.h"

#include "field_json.h"
#include "job.h"
#include "report.h"
#include "session.h"
#include "sink.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ID_LIMIT (INT64_C(1) << 53)

static bool take_id(char **cursor, int64_t *id)
{
    if (!isdigit((unsigned char)**cursor))
        return false;
    *id = strtoll(*cursor, cursor, 10);
    return *id > 0 && *id < ID_LIMIT;
}

static bool parse_word(char *word, struct selector *selector)
{
    struct id_range range = {0};
    if (strcmp(word, "last") == 0) {
        /* Its place in the order is kept by a range of 0, until it is resolved. */
        selector->last = true;
    } else {
        if (!take_id(&word, &range.first))
            return false;
        range.last = range.first;
        if (*word == '-' && (word++, !take_id(&word, &range.last)))
            return false;
        if (*word || range.last < range.first)
            return false;
    }
    id_set_append(&selector->ids, range);
    GIVE(selector, SELECT_IDS);
    return true;
}

bool selection_parse(const char *text, struct selector *selector)
{
    AUTO_FREE char *copy = xstrdup(text);
    bool ok = false;
    char *rest = copy;
    for (char *word; (word = strtok_r(rest, ", \t\r\n", &rest));) {
        ok = parse_word(word, selector);
        if (!ok)
            break;
    }
    return ok;
}

/* `user` may be NULL. */
static int64_t newest_id(const char *user)
{
    json_auto_t *result =
        session_call("job.select", json_pack("{sb ss*}", "last", true, "user", user));
    int64_t id = json_integer_value(json_array_get(json_object_get(result, "ids"), 0));
    if (!id)
        die("there is no job yet");
    return id;
}

static json_t *to_params(struct selector *selector)
{
    int64_t newest = selector->last ? newest_id(selector->user) : 0;
    for (size_t i = 0; i < selector->ids.count; i++)
        if (!selector->ids.ranges[i].first)
            selector->ids.ranges[i] = (struct id_range){newest, newest};
    json_t *params = json_object();
    fields_to_json(&selector_table, selector, 0, params);
    return params;
}

static void parse_or_die(const char *text, struct selector *selector)
{
    if (!selection_parse(text, selector))
        die("'%s' is not a job id, a range such as 5-20, or 'last'", text);
}

json_t *selection_params(struct invocation *call)
{
    for (size_t i = 0; i < call->operand_count; i++)
        parse_or_die(call->operands[i], &call->selector);
    if (selector_is_empty(&call->selector) && call->verb->operands[0] != '[')
        die("%s needs jobs: ids, 'last', --name, --pool, --state or --all", call->verb->name);
    return to_params(&call->selector);
}

int64_t selection_one(const char *text)
{
    struct selector selector = {0};
    parse_or_die(text, &selector);
    struct id_range range = selector.ids.ranges[0];
    if (selector.ids.count > 1 || range.first != range.last)
        die("'%s' is more than one job", text);
    id_set_free(&selector.ids);
    return range.first ? range.first : newest_id(NULL);
}

void selection_resolve(struct selector *selector, struct id_set *ids)
{
    json_auto_t *result = session_call("job.select", to_params(selector));
    ids_from_json(json_object_get(result, "ids"), ids);
}

void selection_each(json_t *params, void (*visit)(json_t *job, void *context), void *context)
{
    struct tpool_future *next = session_start("job.list", json_incref(params));
    while (next && !sink_error()) {
        json_auto_t *page = session_finish(next);
        json_t *job, *cursor = json_object_get(page, "cursor");
        json_object_set(params, "cursor", cursor);
        /* The daemon reads the next page while this one is visited. */
        next = json_is_integer(cursor) ? session_start("job.list", json_incref(params)) : NULL;
        size_t i;
        json_array_foreach(json_object_get(page, "jobs"), i, job)
            visit(job, context);
    }
    tpool_future_free(next);
    json_decref(params);
}

void ids_from_json(const json_t *list, struct id_set *ids)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        int64_t first = json_integer_value(json_is_array(item) ? json_array_get(item, 0) : item);
        int64_t last = json_is_array(item) ? json_integer_value(json_array_get(item, 1)) : first;
        if (ids->count && ids->ranges[ids->count - 1].last == first - 1)
            ids->ranges[ids->count - 1].last = last;
        else
            id_set_append(ids, (struct id_range){first, last});
    }
}

json_t *ids_to_params(const struct id_set *ids)
{
    json_t *pairs = json_array();
    for (size_t i = 0; i < ids->count; i++)
        json_array_append_new(pairs, json_pack("[II]", (json_int_t)ids->ranges[i].first,
                                               (json_int_t)ids->ranges[i].last));
    return json_pack("{so}", "ids", pairs);
}

char *ids_to_text(const struct id_set *ids, size_t most)
{
    struct buffer out = {0};
    buffer_reserve(&out, 0);
    for (size_t i = 0; i < ids->count && i <= most; i++) {
        struct id_range range = ids->ranges[i];
        char word[48] = " ...";
        if (i < most && range.first == range.last)
            snprintf(word, sizeof word, " %" PRId64, range.first);
        else if (i < most)
            snprintf(word, sizeof word, " %" PRId64 "-%" PRId64, range.first, range.last);
        buffer_append(&out, word + !i, strlen(word + !i));
    }
    return out.data;
}

static void print_job(json_t *job, void *context)
{
    report_json(job);
}

void ids_print(const json_t *list, bool json)
{
    CLEANUP(id_set_free) struct id_set ids = {0};
    ids_from_json(list, &ids);
    /* A range at a time keeps the order of a batch whose keys name earlier jobs. */
    for (size_t i = 0; json && i < ids.count; i++)
        selection_each(ids_to_params(&(struct id_set){&ids.ranges[i], 1}), print_job, NULL);
    for (size_t i = 0; !json && i < ids.count; i++) {
        for (int64_t id = ids.ranges[i].first; id <= ids.ranges[i].last; id++) {
            char line[24];
            sink_write(STDOUT_FILENO, line,
                       (size_t)snprintf(line, sizeof line, "%" PRId64 "\n", id));
        }
    }
}
