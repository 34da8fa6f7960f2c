#include "bytes_json.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

static json_t *base64_encode(const unsigned char *data, size_t size)
{
    char *text = malloc(size / 3 * 4 + 4), *out = text;
    if (!text)
        return NULL;
    for (size_t at = 0; at < size; at += 3) {
        size_t count = size - at < 3 ? size - at : 3;
        uint32_t group = 0;
        for (size_t i = 0; i < count; i++)
            group |= (uint32_t)data[at + i] << (16 - 8 * i);
        for (size_t i = 0; i < 4; i++)
            *out++ = (char)(i <= count ? alphabet[group >> (18 - 6 * i) & 63] : '=');
    }
    json_t *value = json_stringn_nocheck(text, (size_t)(out - text));
    free(text);
    return value;
}

static int base64_digit(char letter)
{
    if (letter >= 'A' && letter <= 'Z')
        return letter - 'A';
    if (letter >= 'a' && letter <= 'z')
        return letter - 'a' + 26;
    if (letter >= '0' && letter <= '9')
        return letter - '0' + 52;
    if (letter == '+')
        return 62;
    return letter == '/' ? 63 : -1;
}

static bool base64_decode(const char *text, size_t length, struct buffer *out)
{
    for (int padding = 0; padding < 2 && length && text[length - 1] == '='; padding++)
        length--;
    if (length % 4 == 1 || !buffer_try_reserve(out, length / 4 * 3 + 2))
        return false;
    uint32_t bits = 0;
    unsigned held = 0;
    size_t at = 0;
    for (int digit; at < length && (digit = base64_digit(text[at])) >= 0; at++) {
        bits = bits << 6 | (uint32_t)digit;
        held += 6;
        if (held >= 8) {
            held -= 8;
            out->data[out->size++] = (char)(bits >> held);
        }
    }
    out->data[out->size] = '\0';
    return at == length;
}

json_t *bytes_to_json(const void *data, size_t size)
{
    json_t *string = json_stringn(size ? data : "", size);
    return string ? string : json_pack("{so}", "base64", base64_encode(data, size));
}

json_t *text_to_json(const char *text)
{
    return text ? bytes_to_json(text, strlen(text)) : json_null();
}

json_t *message_to_json(const char *text)
{
    json_t *string = json_string(text);
    char *plain = string ? NULL : strdup(text);
    if (!plain)
        return string;
    for (char *at = plain; *at; at++)
        if (*at & 0x80)
            *at = '?';
    string = json_string(plain);
    free(plain);
    return string;
}

static int append_piece(const char *data, size_t size, void *out)
{
    if (!buffer_try_reserve(out, size))
        return -1;
    buffer_append(out, data, size);
    return 0;
}

bool bytes_from_json(const json_t *value, struct buffer *out)
{
    if (json_is_string(value))
        return append_piece(json_string_value(value), json_string_length(value), out) == 0;
    const json_t *encoded = json_object_get(value, "base64");
    return json_is_string(encoded) && json_object_size(value) == 1 &&
           base64_decode(json_string_value(encoded), json_string_length(encoded), out);
}

bool json_append_line(const json_t *value, struct buffer *out)
{
    return json_dump_callback(value, append_piece, out, JSON_LINE_FLAGS) == 0 &&
           append_piece("\n", 1, out) == 0;
}
