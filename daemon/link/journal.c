#include "journal.h"

#include <endian.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#define ROW(member, type) FIELD(journal_header, member, type)

enum {
    CHECKSUM_BYTES = 8,
    /* Records start in a sector of their own, so that a torn write cannot harm the header. */
    SECTOR_BYTES = 512,
};

struct preamble {
    char magic[12];
    uint32_t version;
};

static const char magic[12] = "tpooljournal";

static const struct field rows[] = {
    {ROW(pool, FIELD_NAME)},          {ROW(number, FIELD_INT)},     {ROW(guest, FIELD_BOOL)},
    {ROW(boot_id, FIELD_TEXT)},       {ROW(salt, FIELD_INT)},       {ROW(directory, FIELD_PATH)},
    {ROW(instance_id, FIELD_TEXT)},   {ROW(open_files, FIELD_INT)}, {ROW(cgroup, FIELD_PATH)},
    {ROW(system_socket, FIELD_PATH)}, {ROW(launcher, FIELD_TEXT)},  {ROW(program, FIELD_PATH)},
    {ROW(owner, FIELD_INT)},
};

static const struct field_table header_table = FIELD_TABLE(journal_header, rows);

/* Each step is a bijection, so a change within one word always shows. */
static uint64_t checksum(uint64_t sum, const char *data, size_t size)
{
    for (size_t at = 0; at < size; at += sizeof sum) {
        uint64_t word = 0;
        memcpy(&word, data + at, MIN(sizeof word, size - at));
        sum = (sum ^ le64toh(word)) * UINT64_C(0x9e3779b97f4a7c15);
        sum ^= sum >> 32;
    }
    return sum;
}

static void put_record(const struct field_table *table, const void *record,
                       struct journal_cursor *cursor, struct buffer *out)
{
    size_t start = out->size, frame = start + CHECKSUM_BYTES;
    uint64_t sum = 0;
    buffer_append(out, &sum, CHECKSUM_BYTES);
    link_put(table, record, out);
    cursor->checksum = checksum(cursor->checksum, out->data + frame, out->size - frame);
    cursor->offset += out->size - start;
    sum = htole64(cursor->checksum);
    memcpy(out->data + start, &sum, CHECKSUM_BYTES);
}

static bool take_record(const struct field_table *table, const struct buffer *journal,
                        struct journal_cursor *cursor, void *record)
{
    size_t frame = cursor->offset + CHECKSUM_BYTES, size;
    if (frame > journal->size ||
        link_measure(journal->data + frame, journal->size - frame, &size) != LINK_WHOLE)
        return false;
    uint64_t stated, sum = checksum(cursor->checksum, journal->data + frame, size);
    memcpy(&stated, journal->data + cursor->offset, CHECKSUM_BYTES);
    if (le64toh(stated) != sum || link_take(table, journal, &frame, record) != LINK_WHOLE)
        return false;
    *cursor = (struct journal_cursor){frame, sum};
    return true;
}

void journal_put_header(const struct journal_header *header, struct buffer *out)
{
    struct preamble preamble = {.version = htole32(LINK_VERSION)};
    memcpy(preamble.magic, magic, sizeof magic);
    buffer_append(out, &preamble, sizeof preamble);
    put_record(&header_table, header, &(struct journal_cursor){0}, out);
}

enum journal_status journal_take_header(const struct buffer *journal, struct journal_header *header,
                                        struct journal_cursor *first)
{
    static const struct preamble blank;
    struct preamble preamble = {0};
    if (journal->size)
        memcpy(&preamble, journal->data, MIN(sizeof preamble, journal->size));
    if (memcmp(&preamble, &blank, sizeof blank) == 0)
        return JOURNAL_BLANK;
    if (memcmp(preamble.magic, magic, sizeof magic) != 0)
        return JOURNAL_DAMAGED;
    if (le32toh(preamble.version) > LINK_VERSION)
        return JOURNAL_NEWER;
    *first = (struct journal_cursor){.offset = sizeof preamble};
    if (!take_record(&header_table, journal, first, header) || !header->pool || !header->boot_id ||
        !header->directory || !header->instance_id)
        return JOURNAL_DAMAGED;
    first->offset += SECTOR_BYTES - first->offset % SECTOR_BYTES;
    return JOURNAL_VALID;
}

void journal_header_free(struct journal_header *header)
{
    fields_free(&header_table, header);
}

void journal_put(struct journal_cursor *cursor, const struct link_report *report,
                 struct buffer *out)
{
    put_record(&link_report_table, report, cursor, out);
}

bool journal_take(const struct buffer *journal, struct journal_cursor *cursor,
                  struct link_report *report)
{
    return take_record(&link_report_table, journal, cursor, report);
}

bool journal_load(int file, size_t limit, struct buffer *journal)
{
    struct stat status;
    if (fstat(file, &status) != 0)
        return false;
    size_t size = MIN(limit, (size_t)status.st_size);
    buffer_reserve(journal, size);
    ssize_t got = pread(file, journal->data + journal->size, size, 0);
    if (got < 0)
        return false;
    journal->size += (size_t)got;
    journal->data[journal->size] = '\0';
    return true;
}

char *journal_worker_name(const struct journal_header *header)
{
    return xasprintf("%s-worker-%" PRId64, header->pool, header->number);
}

char *journal_stem(const struct journal_header *header)
{
    return xasprintf("%016" PRIx64, (uint64_t)header->salt);
}
