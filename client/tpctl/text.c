#include "text.h"

#include "buffer.h"
#include "bytes_json.h"
#include "xalloc.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

/* Besides the control characters, those that break a line or turn the text around. */
static bool is_harmless(uint32_t code)
{
    return code >= 0xa0 && !(code >= 0x2028 && code <= 0x202e) &&
           !(code >= 0x2066 && code <= 0x2069) && !(code >= 0xd800 && code <= 0xdfff) &&
           code <= 0x10ffff;
}

/* The length of the character here if it may be shown, else 0. Not mbrtowc, since the locale must
 * not decide what is safe. */
static size_t showable_length(const char *data, size_t size)
{
    static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    unsigned char first = (unsigned char)*data;
    if (first < 0xc0)
        return first >= ' ' && first < 0x7f;
    size_t length = 2 + (first >= 0xe0) + (first >= 0xf0);
    if (first >= 0xf8 || length > size)
        return 0;
    uint32_t code = first & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((data[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (data[i] & 0x3f);
    }
    return code >= least[length] && is_harmless(code) ? length : 0;
}

static void append(struct buffer *out, const char *text)
{
    buffer_append(out, text, strlen(text));
}

/* A backslash goes before each of `special`. */
static void append_escaped(struct buffer *out, const char *data, size_t size, const char *special)
{
    static const char controls[] = "\n\t\r", letters[] = "ntr";
    for (size_t at = 0; at < size;) {
        size_t length = showable_length(data + at, size - at);
        const char *control = data[at] ? strchr(controls, data[at]) : NULL;
        char escape[8] = "";
        if (control)
            snprintf(escape, sizeof escape, "\\%c", letters[control - controls]);
        else if (!length)
            snprintf(escape, sizeof escape, "\\x%02x", (unsigned char)data[at]);
        else if (strchr(special, data[at]))
            escape[0] = '\\';
        append(out, escape);
        buffer_append(out, data + at, length);
        at += length ? length : 1;
    }
}

char *text_printable(const char *data, size_t size)
{
    struct buffer out = {0};
    buffer_reserve(&out, size);
    append_escaped(&out, data, size, "");
    return out.data;
}

static void append_value(struct buffer *out, const json_t *value)
{
    CLEANUP(buffer_free) struct buffer bytes = {0};
    if (value && !json_is_null(value) && !bytes_from_json(value, &bytes) &&
        json_append_line(value, &bytes))
        bytes.size--;
    append_escaped(out, bytes.data, bytes.size, "");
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
    append_escaped(out, bytes.data, bytes.size, special);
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
