#include "text.h"

#include "buffer.h"
#include "bytes_json.h"
#include "xalloc.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

static void append(struct buffer *out, const char *text)
{
    buffer_append(out, text, strlen(text));
}

static void append_value(struct buffer *out, const json_t *value)
{
    CLEANUP(buffer_free) struct buffer bytes = {0};
    if (value && !json_is_null(value) && !bytes_from_json(value, &bytes) &&
        json_append_line(value, &bytes))
        bytes.size--;
    printable_append(out, bytes.data, bytes.size, "");
}

static void append_quoted(struct buffer *out, const json_t *argument)
{
    static const char bare[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_@%+=:,./-";
    CLEANUP(buffer_free) struct buffer bytes = {0};
    if (!bytes_from_json(argument, &bytes))
        return;
    AUTO_FREE char *shown = text_printable(bytes.data, bytes.size);
    bool is_plain = strlen(shown) == bytes.size;
    const char *opening = "$'", *closing = "'", *special = "";
    if (bytes.size && strspn(bytes.data, bare) == bytes.size)
        opening = closing = "";
    else if (is_plain && !strchr(shown, '\''))
        opening = "'";
    else if (is_plain && !strpbrk(shown, "\"$`\\!"))
        opening = closing = "\"";
    else
        special = "\\'";
    append(out, opening);
    printable_append(out, bytes.data, bytes.size, special);
    append(out, closing);
}

static char *joined(const json_t *value, void (*append_item)(struct buffer *, const json_t *))
{
    struct buffer out = {0};
    buffer_reserve(&out, 0);
    if (!json_is_array(value))
        append_item(&out, value);
    for (size_t i = 0; i < json_array_size(value); i++) {
        append(&out, i ? " " : "");
        append_item(&out, json_array_get(value, i));
    }
    return out.data;
}

char *text_of(const json_t *value)
{
    return joined(value, append_value);
}

char *text_command(const json_t *argv)
{
    return joined(argv, append_quoted);
}

char *text_time(double seconds)
{
    time_t then = (time_t)seconds, now = time(NULL);
    struct tm parts, today;
    char text[64] = "";
    if (!localtime_r(&then, &parts) || !localtime_r(&now, &today))
        return xstrdup("?");
    bool is_today = parts.tm_yday == today.tm_yday && parts.tm_year == today.tm_year;
    strftime(text, sizeof text, is_today ? "%T" : "%F %T", &parts);
    return xstrdup(text);
}

char *text_place(const json_t *worker)
{
    AUTO_FREE char *node = text_of(json_object_get(worker, "node"));
    AUTO_FREE char *allocation = text_of(json_object_get(worker, "allocation"));
    return xasprintf("%s%s%s%s%s", *node ? "on " : "", node, *node && *allocation ? ", " : "",
                     *allocation ? "Slurm job " : "", allocation);
}

char *text_worker_state(const json_t *worker)
{
    json_int_t job = json_integer_value(json_object_get(worker, "job"));
    if (!json_is_true(json_object_get(worker, "pending")))
        return job ? xasprintf("job %lld", job) : xstrdup("idle");
    AUTO_FREE char *message = text_of(json_object_get(worker, "message"));
    return xasprintf("pending%s%s", *message ? ": " : "", message);
}
