/* Field tables to and from JSON, and from the text that users type. */
#pragma once

#include "field.h"

#include <jansson.h>

/* Checks a value and puts it in the record, in place of any that was there. JSON's null is "not
 * given". The failure does not name the field. */
bool field_from_json(const struct field_table *table, const struct field *field, json_t *value,
                     void *record, struct failure *failure);
/* Spreads an object's members over several records. `tables` ends with NULL. The records must be
 * freed whatever the result. */
bool fields_from_json(const struct field_table *const *tables, void *const *records, json_t *object,
                      struct failure *failure);

json_t *field_to_json(const struct field *field, const void *record);
/* Sets a member of `object` for each value that is given, but for the rows in the mask `hidden`. */
void fields_to_json(const struct field_table *table, const void *record, uint64_t hidden,
                    json_t *object);
json_t *id_set_to_json(const struct id_set *set);
json_t *strlist_to_json(const struct buffer *list);
/* A duration or a time. */
json_t *seconds_to_json(int64_t microseconds);

/* As field_from_json, for a flag's argument or a scalar in a file. A list grows by one item, a
 * relative path is taken from the working directory, and a job is an id or else a name. */
bool field_from_text(const struct field_table *table, const struct field *field, const char *text,
                     void *record, struct failure *failure);
