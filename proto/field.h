/* Field tables. One row describes a value; its flag, config key, protocol field, help, validation
 * and stored form all come from that row.
 *
 * A record is a struct that starts with `uint64_t given`, where bit N says that row N has a value.
 * A zeroed record is empty, and a record owns what its members point to. */
#pragma once

#include "buffer.h"
#include "failure.h"
#include "id_set.h"

#include <stdint.h>

enum field_type {
    FIELD_BOOL,     /* bool */
    FIELD_INT,      /* int64_t; `choices[0]`, if there is one, is a word for -1 */
    FIELD_DURATION, /* int64_t microseconds */
    FIELD_TIME,     /* int64_t microseconds since 1970 */
    FIELD_SIZE,     /* int64_t bytes */
    FIELD_DECIMAL,  /* int64_t millionths */
    FIELD_CHOICE,   /* int64_t index into `choices` */
    FIELD_CHOICES,  /* int64_t with a bit for each of `choices` */
    FIELD_TEXT,     /* char *: any bytes but NUL */
    FIELD_NAME,     /* char * that passes name_check */
    FIELD_PATH,     /* char * that is absolute */
    FIELD_JSON,     /* char *: any JSON value, as text */
    FIELD_BYTES,    /* struct buffer */
    FIELD_LIST,     /* struct buffer: a strlist */
    FIELD_ENV,      /* struct buffer: a strlist of K=V */
    FIELD_NEEDS,    /* struct buffer: a strlist that passes need_parse */
    FIELD_IDS,      /* struct id_set; never packed */
    FIELD_JOBS,     /* struct job_references; never packed */
    FIELD_NESTED,   /* void *: a JSON value borrowed from the message; never packed */
};

struct job_references {
    struct id_set ids;
    struct buffer names; /* a strlist */
};

struct field {
    const char *name; /* as in the protocol; flags and keys in files may have '-' for '_' */
    enum field_type type;
    size_t offset;
    const char *help;       /* NULL keeps it out of flags and users' files */
    const char *value_name; /* for help: "D", "N" */
    const char *flag;       /* its name as a flag and in files, where that is not `name` */
    char short_flag;
    bool required;
    int64_t min, max;           /* of a number, or of a text's length; no `max` is no bound */
    const char *const *choices; /* ends with NULL */
};

struct field_table {
    const struct field *fields;
    size_t count;
    size_t record_size;
};

/* Starts a row that is named after its member. */
#define FIELD(record, member, field_type)                                                          \
    .name = #member, .type = (field_type), .offset = offsetof(struct record, member)
#define FIELD_TABLE(record, rows)                                                                  \
    {                                                                                              \
        (rows), COUNT_OF(rows), sizeof(struct record)                                              \
    }

#define GIVEN(record, row) ((((record)->given >> (row)) & 1) != 0)
#define GIVE(record, row) ((record)->given |= UINT64_C(1) << (row))
#define UNGIVE(record, row) ((record)->given &= ~(UINT64_C(1) << (row)))

/* What a member is in C. */
enum field_storage {
    STORED_BOOL,
    STORED_NUMBER,
    STORED_TEXT,
    STORED_BUFFER,
    STORED_IDS,
    STORED_JOBS,
    STORED_BORROWED,
};

enum field_storage field_storage(const struct field *field);

static inline void *field_member(const struct field *field, const void *record)
{
    return (char *)record + field->offset;
}

static inline bool field_is_given(const void *record, size_t row)
{
    return (*(const uint64_t *)record >> row) & 1;
}

static inline void field_give(void *record, size_t row)
{
    *(uint64_t *)record |= UINT64_C(1) << row;
}

/* Whose spelling a name is in. */
enum field_naming {
    NAMING_PROTOCOL,
    NAMING_USER, /* flags and files: rows with help, by `flag`, in any letter case */
};

const char *field_name(const struct field *field, enum field_naming naming);
/* '-' and '_' are alike. NULL where there is none. */
const struct field *field_find(const struct field_table *table, const char *name,
                               enum field_naming naming);
/* Fails with "unknown NOUN 'NAME'" and the nearest valid name. `tables` ends with NULL. */
bool field_fail_unknown(const struct field_table *const *tables, const char *noun, const char *name,
                        enum field_naming naming, struct failure *failure);
/* Edits between two names, with letter case and '-' for '_' free. */
size_t name_distance(const char *a, const char *b);

/* Copies what `from` has and `to` lacks. */
void fields_fill(const struct field_table *table, void *to, const void *from);
void field_clear(const struct field_table *table, void *record, size_t row);
void fields_free(const struct field_table *table, void *record);

/* The packed form, for the store, the worker link and journals. A value is known by its row's
 * index, so rows are only ever added at the end; rows that the reader lacks are passed over. A
 * value is packed when it is given, or is not zero or empty. */
void fields_pack(const struct field_table *table, const void *record, struct buffer *out);
/* `record` must be empty, and be freed whatever the result. */
bool fields_unpack(const struct field_table *table, const void *data, size_t size, void *record);
