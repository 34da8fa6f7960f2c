#include "printable.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>

/* Besides the control characters, those that break a line or turn the text around. */
static bool is_harmless(uint32_t code)
{
    return code >= 0xa0 && code != 0x61c && code != 0x200e && code != 0x200f &&
           !(code >= 0x2028 && code <= 0x202e) && !(code >= 0x2066 && code <= 0x2069) &&
           !(code >= 0xd800 && code <= 0xdfff) && code <= 0x10ffff;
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

void printable_append(struct buffer *out, const char *data, size_t size, const char *special)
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
        buffer_append(out, escape, strlen(escape));
        buffer_append(out, data + at, length);
        at += length ? length : 1;
    }
}

char *text_printable(const char *data, size_t size)
{
    struct buffer out = {0};
    buffer_reserve(&out, size);
    printable_append(&out, data, size, "");
    return out.data;
}

bool is_printable(const char *data, size_t size)
{
    for (size_t at = 0, length; at < size; at += length) {
        length = showable_length(data + at, size - at);
        if (!length)
            return false;
    }
    return true;
}
