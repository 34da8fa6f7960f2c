#include "journal.h"
#include "unit.h"

#include <string.h>

enum {
    VERSION_AT = 12,
    RECORDS = 4,
};

struct sample {
    struct buffer bytes;
    size_t header_size;
    struct journal_cursor first;
    size_t ends[RECORDS];
};

static void sample_free(struct sample *sample)
{
    buffer_free(&sample->bytes);
}

static void write_record(struct sample *sample, struct journal_cursor *cursor, int64_t sequence)
{
    CLEANUP(buffer_free) struct buffer record = {0};
    size_t offset = cursor->offset;
    struct link_report report = {
        .kind = REPORT_ENDED, .job = 7, .sequence = sequence, .output = {{"some output", 11}}};
    journal_put(cursor, &report, &record);
    memcpy(sample->bytes.data + offset, record.data, record.size);
}

static struct sample sample_make(int64_t salt)
{
    struct sample sample = {0};
    struct journal_header header = {.pool = "build",
                                    .number = 3,
                                    .boot_id = "boot",
                                    .salt = salt,
                                    .directory = "/state",
                                    .instance_id = "id"};
    journal_put_header(&header, &sample.bytes);
    sample.header_size = sample.bytes.size;
    static const char blank[1024];
    buffer_append(&sample.bytes, blank, sizeof blank);
    CLEANUP(journal_header_free) struct journal_header read = {0};
    ck_assert_int_eq(journal_take_header(&sample.bytes, &read, &sample.first), JOURNAL_VALID);
    struct journal_cursor cursor = sample.first;
    for (int i = 0; i < RECORDS; i++) {
        write_record(&sample, &cursor, i + 1);
        sample.ends[i] = cursor.offset;
    }
    return sample;
}

static enum journal_status status_of(const struct buffer *bytes)
{
    CLEANUP(journal_header_free) struct journal_header header = {0};
    return journal_take_header(bytes, &header, &(struct journal_cursor){0});
}

static int count_records(const struct sample *sample, int64_t first_sequence)
{
    struct journal_cursor cursor = sample->first;
    int count = 0;
    for (struct link_report report = {0}; journal_take(&sample->bytes, &cursor, &report); count++) {
        ck_assert_int_eq(report.sequence, first_sequence + count);
        ck_assert_str_eq(report.output[STREAM_STDOUT].data, "some output");
        link_report_free(&report);
    }
    return count;
}

static int records_before(const struct sample *sample, size_t offset)
{
    int count = 0;
    while (count < RECORDS && sample->ends[count] <= offset)
        count++;
    return count;
}

START_TEST(a_journal_reads_back)
{
    CLEANUP(sample_free) struct sample sample = sample_make(1);
    CLEANUP(journal_header_free) struct journal_header header = {0};
    journal_take_header(&sample.bytes, &header, &(struct journal_cursor){0});
    AUTO_FREE char *name = journal_worker_name(&header);
    ck_assert_str_eq(name, "build-worker-3");
    ck_assert_uint_eq(sample.first.offset, 512);
    ck_assert_int_eq(count_records(&sample, 1), RECORDS);
}
END_TEST

START_TEST(a_cut_keeps_the_whole_records_before_it)
{
    CLEANUP(sample_free) struct sample sample = sample_make(1);
    for (size_t size = 0; size <= sample.ends[RECORDS - 1]; size++) {
        sample.bytes.size = size;
        ck_assert_int_eq(count_records(&sample, 1), records_before(&sample, size));
    }
}
END_TEST

START_TEST(any_flipped_bit_ends_the_records_there)
{
    CLEANUP(sample_free) struct sample sample = sample_make(1);
    for (size_t at = sample.first.offset; at < sample.ends[RECORDS - 1]; at++) {
        for (int bit = 1; bit < 256; bit <<= 1) {
            sample.bytes.data[at] ^= (char)bit;
            ck_assert_int_eq(count_records(&sample, 1), records_before(&sample, at));
            sample.bytes.data[at] ^= (char)bit;
        }
    }
}
END_TEST

START_TEST(older_records_do_not_follow_a_rewind)
{
    CLEANUP(sample_free) struct sample sample = sample_make(1);
    struct journal_cursor cursor = sample.first;
    write_record(&sample, &cursor, RECORDS + 1);
    ck_assert_uint_eq(cursor.offset, sample.ends[0]);
    ck_assert_int_eq(count_records(&sample, RECORDS + 1), 1);
}
END_TEST

START_TEST(records_of_another_journal_are_not_taken)
{
    CLEANUP(sample_free) struct sample own = sample_make(1), other = sample_make(2);
    size_t first = own.first.offset;
    memcpy(own.bytes.data + first, other.bytes.data + first, own.bytes.size - first);
    ck_assert_int_eq(count_records(&own, 1), 0);
}
END_TEST

START_TEST(headers_are_told_apart)
{
    static char zeros[64];
    ck_assert_int_eq(status_of(&(struct buffer){0}), JOURNAL_BLANK);
    ck_assert_int_eq(status_of(&(struct buffer){zeros, sizeof zeros}), JOURNAL_BLANK);
    CLEANUP(sample_free) struct sample sample = sample_make(1);
    for (size_t at = 0; at < sample.header_size; at++) {
        bool in_version = at >= VERSION_AT && at < VERSION_AT + sizeof(uint32_t);
        sample.bytes.data[at] ^= 0x40;
        ck_assert_int_eq(status_of(&sample.bytes), in_version ? JOURNAL_NEWER : JOURNAL_DAMAGED);
        sample.bytes.data[at] ^= 0x40;
    }
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_test(tests, a_journal_reads_back);
    tcase_add_test(tests, a_cut_keeps_the_whole_records_before_it);
    tcase_add_test(tests, any_flipped_bit_ends_the_records_there);
    tcase_add_test(tests, older_records_do_not_follow_a_rewind);
    tcase_add_test(tests, records_of_another_journal_are_not_taken);
    tcase_add_test(tests, headers_are_told_apart);
}
