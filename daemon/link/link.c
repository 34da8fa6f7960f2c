#include "link.h"

#include <endian.h>
#include <string.h>

#define ORDER(member, type) FIELD(link_order, member, type)
#define REPORT(member, type) FIELD(link_report, member, type)

static const struct field order_rows[] = {
    {ORDER(kind, FIELD_INT)},
    {ORDER(job, FIELD_INT)},
    {ORDER(stored, FIELD_INT)},
    {ORDER(attempt, FIELD_INT)},
    {ORDER(slot, FIELD_INT)},
    {ORDER(units, FIELD_LIST)},
    {ORDER(spec, FIELD_BYTES)},
    {ORDER(new_env, FIELD_BOOL)},
    {ORDER(env, FIELD_ENV)},
    {ORDER(pool_env, FIELD_ENV)},
    {ORDER(has_nice, FIELD_BOOL)},
    {ORDER(nice, FIELD_INT)},
    {ORDER(pool_timeout, FIELD_DURATION)},
    {ORDER(hook_timeout, FIELD_DURATION)},
    {ORDER(on_start, FIELD_TEXT)},
    {ORDER(on_end, FIELD_TEXT)},
    {ORDER(grace, FIELD_DURATION)},
    {ORDER(signal, FIELD_INT)},
    {ORDER(suspended, FIELD_BOOL)},
    {ORDER(seen[STREAM_STDOUT], FIELD_INT)},
    {ORDER(seen[STREAM_STDERR], FIELD_INT)},
    {ORDER(offset, FIELD_SIZE)},
    {ORDER(data, FIELD_BYTES)},
    {ORDER(end, FIELD_BOOL)},
    {ORDER(pool_limits.memory, FIELD_SIZE)},
    {ORDER(pool_limits.cpus, FIELD_DECIMAL)},
    {ORDER(identity, FIELD_TEXT)},
    {ORDER(warm, FIELD_TEXT)},
};

static const struct field report_rows[] = {
    {REPORT(kind, FIELD_INT)},
    {REPORT(job, FIELD_INT)},
    {REPORT(attempt, FIELD_INT)},
    {REPORT(sequence, FIELD_INT)},
    {REPORT(version, FIELD_INT)},
    {REPORT(pid, FIELD_INT)},
    {REPORT(uptime, FIELD_DURATION)},
    {REPORT(slot, FIELD_INT)},
    {REPORT(started, FIELD_TIME)},
    {REPORT(units, FIELD_LIST)},
    {REPORT(pipes[STREAM_STDOUT], FIELD_INT)},
    {REPORT(pipes[STREAM_STDERR], FIELD_INT)},
    {REPORT(outcome, FIELD_BYTES)},
    {REPORT(output[STREAM_STDOUT], FIELD_BYTES)},
    {REPORT(output[STREAM_STDERR], FIELD_BYTES)},
    {REPORT(urgent, FIELD_BOOL)},
    {REPORT(retiring, FIELD_BOOL)},
    {REPORT(text, FIELD_TEXT)},
    {REPORT(suspended, FIELD_BOOL)},
    {REPORT(offset, FIELD_SIZE)},
    {REPORT(closed, FIELD_BOOL)},
    {REPORT(owner, FIELD_INT)},
    {REPORT(node, FIELD_TEXT)},
    {REPORT(allocation, FIELD_TEXT)},
    {REPORT(time_left, FIELD_DURATION)},
    {REPORT(patience, FIELD_DURATION)},
    {REPORT(data, FIELD_BYTES)},
};

const struct field_table link_order_table = FIELD_TABLE(link_order, order_rows);
const struct field_table link_report_table = FIELD_TABLE(link_report, report_rows);

void link_put(const struct field_table *table, const void *record, struct buffer *out)
{
    size_t start = out->size;
    uint32_t length = 0;
    buffer_append(out, &length, LINK_LENGTH_BYTES);
    fields_pack(table, record, out);
    length = htole32((uint32_t)(out->size - start - LINK_LENGTH_BYTES));
    memcpy(out->data + start, &length, LINK_LENGTH_BYTES);
}

enum link_status link_measure(const char *data, size_t size, size_t *frame_size)
{
    uint32_t length;
    if (size < LINK_LENGTH_BYTES)
        return LINK_PARTIAL;
    memcpy(&length, data, LINK_LENGTH_BYTES);
    length = le32toh(length);
    if (length == 0 || length > LINK_FRAME_LIMIT)
        return LINK_BROKEN;
    *frame_size = LINK_LENGTH_BYTES + (size_t)length;
    return *frame_size <= size ? LINK_WHOLE : LINK_PARTIAL;
}

enum link_status link_take(const struct field_table *table, const struct buffer *stream, size_t *at,
                           void *record)
{
    if (*at >= stream->size)
        return LINK_PARTIAL;
    const char *frame = stream->data + *at;
    size_t size;
    enum link_status status = link_measure(frame, stream->size - *at, &size);
    if (status != LINK_WHOLE)
        return status;
    if (!fields_unpack(table, frame + LINK_LENGTH_BYTES, size - LINK_LENGTH_BYTES, record)) {
        fields_free(table, record);
        return LINK_BROKEN;
    }
    *at += size;
    return LINK_WHOLE;
}

void link_order_free(struct link_order *order)
{
    fields_free(&link_order_table, order);
}

void link_report_free(struct link_report *report)
{
    fields_free(&link_report_table, report);
}
