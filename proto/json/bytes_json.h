/* Bytes in JSON: a string, or {"base64":"…"} where they are not UTF-8. Nothing here exits. */
#pragma once

#include "buffer.h"

#include <jansson.h>

/* How every message is parsed: a repeated key must not win in silence, and output may hold NUL. */
#define JSON_MESSAGE_FLAGS (JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL | JSON_DECODE_ANY)
/* 16 digits keep the microseconds of a time, and spare most durations a tail of noise. */
#define JSON_LINE_FLAGS (JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(16))

/* NULL when memory has run out. */
json_t *bytes_to_json(const void *data, size_t size);
/* NULL gives JSON's null. */
json_t *text_to_json(const char *text);
/* Always a string, for people to read: where the text is not UTF-8, '?' stands for high bytes. */
json_t *message_to_json(const char *text);
/* Appends to `out`. False for a value of another form, or when memory has run out. */
bool bytes_from_json(const json_t *value, struct buffer *out);
/* Appends the value and a newline. False when memory has run out. */
bool json_append_line(const json_t *value, struct buffer *out);
