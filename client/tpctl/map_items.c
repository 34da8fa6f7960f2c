#include "map_items.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    READ_BYTES = 64 << 10,
    /* The most that Linux passes as one argument. */
    ITEM_BYTES_MAX = (128 << 10) - 1,
    DIGITS_MAX = 18,
};

static bool take_number(const char **cursor, int64_t *number, int *width)
{
    int digits = (int)strspn(*cursor, "0123456789");
    if (digits > 1 && **cursor == '0' && digits > *width)
        *width = digits;
    *number = strtoll(*cursor, NULL, 10);
    *cursor += digits;
    return digits > 0 && digits <= DIGITS_MAX;
}

bool map_items_set_range(struct map_items *items, const char *text)
{
    int64_t last;
    if (!take_number(&text, &items->next, &items->width) || *text++ != '-' ||
        !take_number(&text, &last, &items->width) || *text)
        return false;
    items->is_range = items->at_end = true;
    items->step = last < items->next ? -1 : 1;
    items->remaining = (last - items->next) * items->step + 1;
    return true;
}

void map_items_read(struct map_items *items)
{
    struct buffer *input = &items->input;
    buffer_drop_front(input, items->taken);
    items->taken = 0;
    buffer_reserve(input, READ_BYTES);
    ssize_t count = read(STDIN_FILENO, input->data + input->size, READ_BYTES);
    if (count < 0 && errno != EINTR && errno != EAGAIN)
        fail_errno(&items->failure, "cannot read the items");
    items->at_end = count == 0;
    input->size += count > 0 ? (size_t)count : 0;
    input->data[input->size] = '\0';
}

static const char *next_number(struct map_items *items)
{
    if (items->remaining == 0)
        return NULL;
    snprintf(items->number, sizeof items->number, "%0*" PRId64, items->width, items->next);
    items->next += items->step;
    items->remaining--;
    return items->number;
}

static bool starts_with(const char *data, const char *mark)
{
    return strncmp(data, mark, strlen(mark)) == 0;
}

/* Takes off what editors add. A mark may start any line of files that were joined. */
static char *clean_line(struct map_items *items, char *line, size_t size)
{
    static const char mark[] = "\xef\xbb\xbf";
    bool has_nul = strlen(line) < size;
    if (has_nul && items->line == 1 &&
        (starts_with(line, "\xff\xfe") || starts_with(line, "\xfe\xff")))
        fail(&items->failure, FAILURE_INVALID,
             "the items are in UTF-16; convert them with 'iconv -f UTF-16 -t UTF-8'");
    else if (has_nul)
        fail(&items->failure, FAILURE_INVALID,
             "line %" PRId64 " holds a NUL byte; give -0 if NUL parts the items, or convert UTF-16 "
             "to UTF-8",
             items->line);
    while (size && line[size - 1] == '\r')
        line[--size] = '\0';
    if (!has_nul && strchr(line, '\r'))
        fail(&items->failure, FAILURE_INVALID,
             "line %" PRId64 " holds a carriage return; end the lines with newlines, or give -0",
             items->line);
    return starts_with(line, mark) ? line + strlen(mark) : line;
}

static const char *next_record(struct map_items *items)
{
    size_t left = items->input.size - items->taken;
    if (left == 0)
        return NULL;
    char *start = items->input.data + items->taken, *end = memchr(start, items->separator, left);
    size_t size = end ? (size_t)(end - start) : left;
    if (size > ITEM_BYTES_MAX)
        fail(&items->failure, FAILURE_LIMIT,
             "item %" PRId64 " is longer than the 128 KiB that an argument can be%s",
             items->line + 1, memchr(start, '\0', size) ? "; give -0 if NUL parts the items" : "");
    if (items->failure.kind || (!end && !items->at_end))
        return NULL;
    start[size] = '\0';
    items->taken += size + (end != NULL);
    items->line++;
    return items->separator ? clean_line(items, start, size) : start;
}

const char *map_items_next(struct map_items *items)
{
    if (items->is_range)
        return next_number(items);
    const char *item;
    do
        item = next_record(items);
    while (item && !*item && items->separator);
    return items->failure.kind ? NULL : item;
}

bool map_items_are_over(const struct map_items *items)
{
    return items->failure.kind ||
           (items->at_end && items->remaining == 0 && items->taken == items->input.size);
}

void map_items_free(struct map_items *items)
{
    buffer_free(&items->input);
}
