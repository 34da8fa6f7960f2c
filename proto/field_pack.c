/* A packed record is a run of values. Each starts with a varint key, twice its row plus 1 where
 * bytes follow; then comes a varint, which is the zigzag number or the count of those bytes. */
#include "field.h"

#include <string.h>

static void put_varint(struct buffer *out, uint64_t value)
{
    unsigned char bytes[10];
    size_t count = 0;
    for (; value >= 0x80; value >>= 7)
        bytes[count++] = (unsigned char)(value | 0x80);
    bytes[count++] = (unsigned char)value;
    buffer_append(out, bytes, count);
}

static void put_number(struct buffer *out, size_t row, int64_t number)
{
    put_varint(out, row * 2);
    put_varint(out, number < 0 ? ~((uint64_t)number << 1) : (uint64_t)number << 1);
}

static void put_bytes(struct buffer *out, size_t row, const char *data, size_t size)
{
    put_varint(out, row * 2 + 1);
    put_varint(out, size);
    buffer_append(out, data, size);
}

void fields_pack(const struct field_table *table, const void *record, struct buffer *out)
{
    buffer_reserve(out, 128);
    for (size_t row = 0; row < table->count; row++) {
        const void *member = field_member(&table->fields[row], record);
        bool given = field_is_given(record, row);
        enum field_storage storage = field_storage(&table->fields[row]);
        if (storage == STORED_BOOL || storage == STORED_NUMBER) {
            int64_t number =
                storage == STORED_BOOL ? *(const bool *)member : *(const int64_t *)member;
            if (given || number)
                put_number(out, row, number);
        } else if (storage == STORED_TEXT) {
            const char *text = *(char *const *)member;
            if (text)
                put_bytes(out, row, text, strlen(text));
        } else if (storage == STORED_BUFFER) {
            const struct buffer *buffer = member;
            if (given || buffer->size)
                put_bytes(out, row, buffer->data, buffer->size);
        }
    }
}

struct reader {
    const char *at;
    size_t left;
};

static bool take_varint(struct reader *reader, uint64_t *value)
{
    *value = 0;
    for (unsigned shift = 0; shift < 64 && reader->left; shift += 7) {
        unsigned char byte = (unsigned char)*reader->at++;
        reader->left--;
        *value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

static bool is_choice(const struct field *field, int64_t number)
{
    for (int64_t index = 0; field->choices[index]; index++)
        if (index == number)
            return true;
    return false;
}

static bool set_number(const struct field *field, void *member, uint64_t zigzag)
{
    int64_t number = (int64_t)(zigzag & 1 ? ~(zigzag >> 1) : zigzag >> 1);
    if (field_storage(field) == STORED_BOOL)
        *(bool *)member = number != 0;
    else if (field_storage(field) == STORED_NUMBER)
        *(int64_t *)member = number;
    else
        return false;
    return field->type != FIELD_CHOICE || is_choice(field, number);
}

static bool set_bytes(const struct field *field, void *member, const char *data, size_t size)
{
    if (field_storage(field) == STORED_TEXT)
        *(char **)member = xmemdup(data, size);
    else if (field_storage(field) == STORED_BUFFER)
        buffer_append(member, data, size);
    else
        return false;
    return true;
}

bool fields_unpack(const struct field_table *table, const void *data, size_t size, void *record)
{
    struct reader reader = {data, size};
    while (reader.left) {
        uint64_t key, value;
        if (!take_varint(&reader, &key) || !take_varint(&reader, &value))
            return false;
        const char *bytes = reader.at;
        if (key & 1) {
            if (value > reader.left)
                return false;
            reader.at += value;
            reader.left -= value;
        }
        uint64_t row = key / 2;
        if (row >= table->count)
            continue;
        const struct field *field = &table->fields[row];
        void *member = field_member(field, record);
        if (field_is_given(record, row) ||
            !(key & 1 ? set_bytes(field, member, bytes, value) : set_number(field, member, value)))
            return false;
        field_give(record, row);
    }
    return true;
}
