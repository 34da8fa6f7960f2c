/* No fuzzer guesses a checksum, so the input is also used as reports to write, and as the damage to
 * do. A damaged journal gives just the records that lie before the damage. */
#include "fuzz.h"
#include "journal.h"

enum {
    MOST_RECORDS = 16,
};

/* Where its valid records end; 0 without a valid header. */
static size_t read_all(const struct buffer *journal)
{
    CLEANUP(journal_header_free) struct journal_header header = {0};
    struct journal_cursor cursor;
    if (journal_take_header(journal, &header, &cursor) != JOURNAL_VALID)
        return 0;
    for (struct link_report report = {0}; journal_take(journal, &cursor, &report);)
        link_report_free(&report);
    return cursor.offset;
}

/* `ends` gets the start of the first record, and the end of each. */
static size_t write_all(const struct buffer *reports, struct buffer *journal, size_t *ends)
{
    struct journal_header header = {
        .pool = "default", .boot_id = "boot", .directory = "/", .instance_id = "instance"};
    journal_put_header(&header, journal);
    CLEANUP(journal_header_free) struct journal_header read = {0};
    struct journal_cursor cursor;
    assert(journal_take_header(journal, &read, &cursor) == JOURNAL_VALID);
    while (journal->size < cursor.offset)
        buffer_append(journal, "", 1);
    size_t count = 0, at = 0;
    ends[0] = cursor.offset;
    for (struct link_report report = {0};
         count < MOST_RECORDS && link_take(&link_report_table, reports, &at, &report) == LINK_WHOLE;
         link_report_free(&report)) {
        report.sequence = (int64_t)++count;
        journal_put(&cursor, &report, journal);
        ends[count] = cursor.offset;
    }
    return count;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    read_all(&(struct buffer){.data = (char *)data, .size = size});

    uint8_t flip = take_byte(&data, &size);
    size_t place = take_byte(&data, &size), ends[MOST_RECORDS + 1];
    place = place << 8 | take_byte(&data, &size);
    CLEANUP(buffer_free) struct buffer journal = {0};
    size_t count = write_all(&(struct buffer){.data = (char *)data, .size = size}, &journal, ends);
    assert(read_all(&journal) == journal.size);

    place %= journal.size;
    if (flip)
        journal.data[place] = (char)(journal.data[place] ^ flip);
    else
        journal.size = place;
    while (count && ends[count] > place)
        count--;
    size_t end = read_all(&journal);
    assert(place < ends[0] || end == ends[count]);
    return 0;
}
