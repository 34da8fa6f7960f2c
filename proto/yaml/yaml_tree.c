/* Built from libyaml's events: its own loader searches anchors one by one and has no limits. */
#include "yaml_tree.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <yaml.h>

enum {
    DEPTH_MAX = 64,
    /* A weight is about the bytes that a value takes once its aliases are copied out. */
    NODE_WEIGHT = 32,
    FREE_WEIGHT = 16 << 20,
    WEIGHT_PER_BYTE = 128,
};

struct yaml_node {
    struct yaml_value value;
    size_t weight, height;
    struct yaml_node *next;
};

struct loader {
    yaml_parser_t parser;
    yaml_event_t event;
    const char *file, *data;
    size_t size;
    json_t *anchors; /* the address of each finished node, by name */
    struct yaml_tree *tree;
    struct failure *failure;
};

static bool fail_at_line(const char *file, size_t line, struct failure *failure)
{
    return fail_within(failure, "%.280s:%zu", file, line);
}

bool yaml_fail_at(const struct yaml_value *value, struct failure *failure)
{
    return fail_at_line(value->file, value->line, failure);
}

bool yaml_fail_at_key(const struct yaml_entry *entry, struct failure *failure)
{
    fail_within(failure, "%.80s", entry->key->text);
    return yaml_fail_at(entry->key, failure);
}

bool yaml_value_is_null(const struct yaml_value *value)
{
    return !value || (value->plain && (!*value->text || strcmp(value->text, "~") == 0 ||
                                       strcasecmp(value->text, "null") == 0));
}

static bool refuse(struct loader *loader, enum failure_kind kind, const char *why)
{
    fail(loader->failure, kind, "%s", why);
    return fail_at_line(loader->file, loader->event.start_mark.line + 1, loader->failure);
}

static bool fail_encoding(struct loader *loader)
{
    size_t line = 1;
    for (size_t i = 0; i < MIN(loader->parser.problem_offset, loader->size); i++)
        line += loader->data[i] == '\n';
    fail(loader->failure, FAILURE_INVALID, "%s; save the file as UTF-8 text",
         loader->parser.problem);
    return fail_at_line(loader->file, line, loader->failure);
}

static bool line_holds(const struct loader *loader, yaml_mark_t mark, const char *text)
{
    size_t line = 0, length = strlen(text);
    for (size_t i = 0; i + length <= loader->size && line <= mark.line; i++) {
        if (line == mark.line && memcmp(loader->data + i, text, length) == 0)
            return true;
        line += loader->data[i] == '\n';
    }
    return false;
}

/* Common slips that libyaml's words do not explain. */
static const char *syntax_hint(const struct loader *loader)
{
    static const char no_break_space[] = "\xc2\xa0";
    const yaml_parser_t *parser = &loader->parser;
    if (line_holds(loader, parser->problem_mark, no_break_space) ||
        (parser->context && line_holds(loader, parser->context_mark, no_break_space)))
        return "; retype the no-break space there as a plain one";
    if (line_holds(loader, parser->problem_mark, "\t"))
        return "; indent with spaces, not tabs";
    if (line_holds(loader, parser->problem_mark, "```"))
        return "; remove the ``` lines";
    if (strstr(parser->problem, "mapping values are not allowed"))
        return "; check the indentation, and quote a value that holds ': '";
    return "";
}

static bool next_event(struct loader *loader)
{
    const yaml_parser_t *parser = &loader->parser;
    yaml_event_delete(&loader->event);
    if (yaml_parser_parse(&loader->parser, &loader->event))
        return true;
    if (parser->error == YAML_MEMORY_ERROR)
        out_of_memory();
    if (parser->error == YAML_READER_ERROR)
        return fail_encoding(loader);
    if (parser->context && parser->context_mark.line != parser->problem_mark.line)
        fail(loader->failure, FAILURE_INVALID, "%s %s from line %zu%s", parser->problem,
             parser->context, parser->context_mark.line + 1, syntax_hint(loader));
    else
        fail(loader->failure, FAILURE_INVALID, "%s%s", parser->problem, syntax_hint(loader));
    return fail_at_line(loader->file, parser->problem_mark.line + 1, loader->failure);
}

static void add_entry(struct yaml_value *value, struct yaml_entry entry)
{
    /* The room doubles whenever the count is a power of two. */
    if ((value->count & (value->count - 1)) == 0)
        value->entries = xreallocarray(value->entries, MAX(2 * value->count, 1), sizeof entry);
    value->entries[value->count++] = entry;
}

static bool merge(struct yaml_value *map, const struct yaml_value *source, json_t *keys,
                  struct failure *failure)
{
    if (source->kind == YAML_TEXT)
        return fail(failure, FAILURE_INVALID, "'<<' takes a map or a list of maps");
    for (size_t i = 0; i < source->count; i++) {
        const struct yaml_entry *entry = &source->entries[i];
        if (!entry->key && !merge(map, entry->value, keys, failure))
            return false;
        if (entry->key && !json_object_get(keys, entry->key->text)) {
            json_object_set_new_nocheck(keys, entry->key->text, json_null());
            add_entry(map, (struct yaml_entry){entry->key, entry->value, .merged = true});
        }
    }
    return true;
}

static bool load_node(struct loader *loader, size_t depth, struct yaml_node **node);

/* Loads the value that the present event starts, and moves on to the event after it. */
static const struct yaml_value *load_child(struct loader *loader, struct yaml_node *parent,
                                           size_t depth)
{
    struct yaml_node *child = NULL;
    if (!load_node(loader, depth + 1, &child) || !child)
        return NULL;
    parent->height = MAX(parent->height, child->height + 1);
    parent->weight += child->weight;
    if (parent->weight > FREE_WEIGHT + WEIGHT_PER_BYTE * loader->size) {
        refuse(loader, FAILURE_LIMIT, "aliases repeat too much of the file");
        return NULL;
    }
    return next_event(loader) ? &child->value : NULL;
}

static bool load_list(struct loader *loader, struct yaml_node *list, size_t depth)
{
    while (loader->event.type != YAML_SEQUENCE_END_EVENT) {
        const struct yaml_value *item = load_child(loader, list, depth);
        if (!item)
            return false;
        add_entry(&list->value, (struct yaml_entry){.value = item});
    }
    return true;
}

static bool note_key(const struct yaml_value *key, json_t *keys, struct failure *failure)
{
    if (key->kind != YAML_TEXT)
        return fail(failure, FAILURE_INVALID,
                    "a key must be text; quote a value that starts with '{' or '['");
    const json_t *earlier = json_object_get(keys, key->text);
    if (earlier)
        return fail(failure, FAILURE_INVALID, "'%.80s' is given twice, first on line %lld",
                    key->text, json_integer_value(earlier));
    json_object_set_new_nocheck(keys, key->text, json_integer((json_int_t)key->line));
    return true;
}

static bool load_map(struct loader *loader, struct yaml_node *map, size_t depth)
{
    json_auto_t *keys = json_object();
    struct yaml_entry base = {0};
    while (loader->event.type != YAML_MAPPING_END_EVENT) {
        struct yaml_entry entry = {.key = load_child(loader, map, depth)};
        if (!entry.key)
            return false;
        if (!note_key(entry.key, keys, loader->failure))
            return yaml_fail_at(entry.key, loader->failure);
        entry.value = load_child(loader, map, depth);
        if (!entry.value)
            return false;
        if (entry.key->plain && strcmp(entry.key->text, "<<") == 0)
            base = entry;
        else
            add_entry(&map->value, entry);
    }
    return !base.key || merge(&map->value, base.value, keys, loader->failure) ||
           yaml_fail_at(base.key, loader->failure);
}

static bool load_text(struct loader *loader, struct yaml_node *node)
{
    const yaml_event_t *event = &loader->event;
    const char *tag = (const char *)event->data.scalar.tag;
    /* Passing over a tag would turn the shell text `! test -e x` into its opposite. */
    if (tag && strcmp(tag, YAML_STR_TAG) != 0)
        return refuse(loader, FAILURE_INVALID, "quote a value that starts with '!'");
    if (memchr(event->data.scalar.value, '\0', event->data.scalar.length))
        return refuse(loader, FAILURE_INVALID, "text cannot hold a NUL byte");
    node->value.text = xmemdup(event->data.scalar.value, event->data.scalar.length);
    node->value.plain = !tag && event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    node->weight += event->data.scalar.length;
    return true;
}

static struct yaml_node *new_node(struct loader *loader, enum yaml_kind kind)
{
    struct yaml_node *node = xmalloc(sizeof *node);
    *node = (struct yaml_node){
        .value = {.kind = kind, .file = loader->file, .line = loader->event.start_mark.line + 1},
        .weight = NODE_WEIGHT,
        .next = loader->tree->nodes,
    };
    return loader->tree->nodes = node;
}

static bool load_content(struct loader *loader, size_t depth, struct yaml_node **node)
{
    if (loader->event.type == YAML_SCALAR_EVENT) {
        *node = new_node(loader, YAML_TEXT);
        return load_text(loader, *node);
    }
    bool is_map = loader->event.type == YAML_MAPPING_START_EVENT;
    *node = new_node(loader, is_map ? YAML_MAP : YAML_LIST);
    return next_event(loader) && (is_map ? load_map : load_list)(loader, *node, depth);
}

static const char *event_anchor(const yaml_event_t *event)
{
    switch (event->type) {
    case YAML_ALIAS_EVENT:
        return (const char *)event->data.alias.anchor;
    case YAML_SCALAR_EVENT:
        return (const char *)event->data.scalar.anchor;
    case YAML_SEQUENCE_START_EVENT:
        return (const char *)event->data.sequence_start.anchor;
    default:
        return (const char *)event->data.mapping_start.anchor;
    }
}

static bool load_node(struct loader *loader, size_t depth, struct yaml_node **node)
{
    AUTO_FREE char *anchor = xstrdup(event_anchor(&loader->event));
    if (loader->event.type == YAML_ALIAS_EVENT) {
        json_int_t address = json_integer_value(json_object_get(loader->anchors, anchor));
        *node = (struct yaml_node *)(intptr_t)address; // NOLINT(performance-no-int-to-ptr)
        if (!*node)
            return refuse(loader, FAILURE_INVALID,
                          "an alias with no anchor before it; quote a value that starts with '*'");
        depth += (*node)->height;
    }
    if (depth > DEPTH_MAX)
        return refuse(loader, FAILURE_LIMIT, "nested more than 64 levels deep");
    if (loader->event.type == YAML_ALIAS_EVENT)
        return true;
    if (!load_content(loader, depth, node))
        return false;
    /* Known only from here on, so that no value can hold itself. */
    if (anchor)
        json_object_set_new_nocheck(loader->anchors, anchor, json_integer((intptr_t)*node));
    return true;
}

static bool load_stream(struct loader *loader)
{
    while (next_event(loader)) {
        if (loader->event.type == YAML_STREAM_END_EVENT)
            return true;
        if (loader->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        struct yaml_node *node = NULL;
        if (!next_event(loader) || !load_node(loader, 0, &node) || !node)
            return false;
        if (yaml_value_is_null(&node->value))
            continue;
        if (loader->tree->root) {
            fail(loader->failure, FAILURE_INVALID, "a second document; remove the '---' before it");
            return yaml_fail_at(&node->value, loader->failure);
        }
        loader->tree->root = &node->value;
    }
    return false;
}

bool yaml_tree_parse(const char *file, const char *data, size_t size, struct yaml_tree *tree,
                     struct failure *failure)
{
    json_auto_t *anchors = json_object();
    struct loader loader = {.file = file,
                            .data = data ? data : "",
                            .size = size,
                            .anchors = anchors,
                            .tree = tree,
                            .failure = failure};
    if (!anchors || !yaml_parser_initialize(&loader.parser))
        out_of_memory();
    yaml_parser_set_input_string(&loader.parser, (const unsigned char *)loader.data, size);
    bool ok = load_stream(&loader);
    yaml_event_delete(&loader.event);
    yaml_parser_delete(&loader.parser);
    return ok;
}

void yaml_tree_free(struct yaml_tree *tree)
{
    for (struct yaml_node *node = tree->nodes, *next; node; node = next) {
        next = node->next;
        free(node->value.text);
        free(node->value.entries);
        free(node);
    }
    *tree = (struct yaml_tree){0};
}
