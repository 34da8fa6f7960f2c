#include "map_template.h"

#include "bytes_json.h"
#include "strlist.h"

#include <inttypes.h>
#include <stdio.h>

enum placeholder {
    WHOLE,
    NO_EXTENSION,
    BASE,
    FOLDER,
    BASE_NO_EXTENSION,
    NUMBER,
    NO_PLACEHOLDER,
};

static const char *const spellings[] = {"{}", "{.}", "{/}", "{//}", "{/.}", "{#}"};

static enum placeholder placeholder_at(const char *text)
{
    enum placeholder kind = *text == '{' ? WHOLE : NO_PLACEHOLDER;
    while (kind < NO_PLACEHOLDER && strncmp(text, spellings[kind], strlen(spellings[kind])) != 0)
        kind++;
    return kind;
}

/* The first one in the word of a kind from `least` on, or NULL. The shell's ${#} is none. */
static const char *find_placeholder(const char *word, enum placeholder least, bool in_shell_text)
{
    for (const char *at = word; *at; at++) {
        enum placeholder kind = placeholder_at(at);
        if (kind >= least && kind != NO_PLACEHOLDER &&
            !(in_shell_text && at > word && at[-1] == '$'))
            return spellings[kind];
    }
    return NULL;
}

static bool is_shell(const char *word)
{
    static const char *const shells[] = {"sh", "bash", "dash", "zsh", "ksh", "ash", "mksh", "fish"};
    for (size_t i = 0; i < COUNT_OF(shells); i++)
        if (strcmp(basename(word), shells[i]) == 0)
            return true;
    return false;
}

/* The TEXT of a spelled-out `sh -c TEXT`, also behind a wrapper such as env or nice; or NULL. */
static const char *find_shell_text(const struct buffer *argv)
{
    bool in_shell = false, wants_text = false, is_value = false;
    STRLIST_FOREACH(word, argv) {
        bool is_flag = in_shell && (*word == '-' || *word == '+');
        if (is_flag)
            wants_text |= word[1] != '-' && strchr(word, 'c');
        else if (wants_text && !is_value)
            return word;
        else if (!is_value)
            in_shell = is_shell(word);
        is_value = is_flag && word[1] != '-' && strpbrk(word, "oO");
    }
    return NULL;
}

/* Beside $1 a plain {} may be meant for find or jq. A {.} would stay as it is too, and so name the
 * same file in every job. */
static bool check_shell_text(const char *text, bool is_own, struct failure *failure)
{
    const char *part = text ? find_placeholder(text, NO_EXTENSION, true) : NULL;
    if (part)
        return fail(failure, FAILURE_INVALID,
                    "%s in a shell's text would run the item as code; pass it as an argument: "
                    "tpctl map sh -c 'CMD \"$1\" \"$2\"' sh {} %s",
                    part, part);
    if (!text || !find_placeholder(text, WHOLE, true) ||
        (is_own && (strstr(text, "$1") || strstr(text, "${1"))))
        return true;
    return fail(failure, FAILURE_INVALID,
                "{} in a shell's text would run the item as code; write \"$1\" for the item%s",
                is_own ? "" : ", in 'tpctl map -c TEXT'");
}

/* What only GNU parallel reads would reach every job as it is. */
static bool check_parallel_syntax(const struct buffer *argv, struct failure *failure)
{
    STRLIST_FOREACH(word, argv) {
        if (strcmp(basename(word), "parallel") == 0)
            break;
        if (strcmp(word, ":::") == 0 || strcmp(word, "::::") == 0)
            return fail(failure, FAILURE_INVALID, "map has no '%s'; give the items on stdin: %s",
                        word,
                        word[3] ? "tpctl map CMD < FILE" : "printf '%s\\n' A B | tpctl map CMD");
        if (strstr(word, "{%}"))
            return fail(failure, FAILURE_INVALID,
                        "map has no {%%}; a job finds its slot, from 0, in $TPOOL_SLOT");
    }
    return true;
}

bool map_template_init(struct map_template *template, const struct buffer *argv, bool is_shell_text,
                       struct failure *failure)
{
    const char *text = find_shell_text(argv);
    if (!check_parallel_syntax(argv, failure) || !check_shell_text(text, is_shell_text, failure))
        return false;
    template->fixed = json_array();
    bool has_placeholder = false;
    STRLIST_FOREACH(word, argv) {
        bool varies = !is_shell_text && word != text && find_placeholder(word, WHOLE, false);
        has_placeholder |= varies;
        strlist_add(&template->words, word);
        json_array_append_new(template->fixed, varies ? json_null() : text_to_json(word));
    }
    if (is_shell_text) {
        strlist_add(&template->words, "sh");
        json_array_append_new(template->fixed, json_string("sh"));
    }
    if (!has_placeholder) {
        strlist_add(&template->words, spellings[WHOLE]);
        json_array_append_new(template->fixed, json_null());
    }
    return true;
}

/* As dirname(1). */
static void append_folder(struct buffer *out, const char *item)
{
    size_t end = strlen(item);
    while (end > 1 && item[end - 1] == '/')
        end--;
    while (end > 0 && item[end - 1] != '/')
        end--;
    while (end > 1 && item[end - 1] == '/')
        end--;
    buffer_append(out, end ? item : ".", end ? end : 1);
}

static void append_part(struct buffer *out, enum placeholder kind, const char *item, int64_t number)
{
    char digits[24];
    if (kind == NUMBER) {
        buffer_append(out, digits, (size_t)snprintf(digits, sizeof digits, "%" PRId64, number));
    } else if (kind == FOLDER) {
        append_folder(out, item);
    } else {
        const char *base = basename(item), *dot = strrchr(base, '.');
        const char *start = kind == BASE || kind == BASE_NO_EXTENSION ? base : item;
        bool cuts = dot && (kind == NO_EXTENSION || kind == BASE_NO_EXTENSION);
        buffer_append(out, start, cuts ? (size_t)(dot - start) : strlen(start));
    }
}

static json_t *fill_word(struct buffer *out, const char *word, const char *item, int64_t number)
{
    out->size = 0;
    while (*word) {
        enum placeholder kind = placeholder_at(word);
        size_t length =
            kind == NO_PLACEHOLDER ? 1 + strcspn(word + 1, "{") : strlen(spellings[kind]);
        if (kind == NO_PLACEHOLDER)
            buffer_append(out, word, length);
        else
            append_part(out, kind, item, number);
        word += length;
    }
    return bytes_to_json(out->data, out->size);
}

json_t *map_template_fill(struct map_template *template, const char *item, int64_t number,
                          size_t *bytes)
{
    json_t *argv = json_array();
    *bytes += template->words.size;
    STRLIST_FOREACH(word, &template->words) {
        json_t *argument = json_incref(json_array_get(template->fixed, json_array_size(argv)));
        if (json_is_null(argument)) {
            argument = fill_word(&template->scratch, word, item, number);
            *bytes += template->scratch.size;
        }
        if (json_array_append_new(argv, argument) != 0)
            out_of_memory();
    }
    return argv;
}

void map_template_free(struct map_template *template)
{
    buffer_free(&template->words);
    buffer_free(&template->scratch);
    json_decref(template->fixed);
}
