/* Field tables from YAML that people write. */
#pragma once

#include "field.h"
#include "yaml_tree.h"

/* Spreads a map's entries over several records, by the names of NAMING_USER. `tables` ends with
 * NULL. A null map is empty, and a null value is "not given". Text is taken as typed, so `010` and
 * `no` stay what they are in an argument or a variable. A FIELD_NESTED member gets its
 * `const struct yaml_entry *`, borrowed from the tree. A failure names the file, line and key. The
 * records must be freed whatever the result. */
bool fields_from_yaml(const struct field_table *const *tables, void *const *records,
                      const struct yaml_value *map, struct failure *failure);
/* Checks one value and puts it in the record. The failure names neither the place nor the field. */
bool field_from_yaml(const struct field_table *table, const struct field *field,
                     const struct yaml_value *value, void *record, struct failure *failure);
/* The entry of `map` that gives `field`, or NULL. */
const struct yaml_entry *field_yaml_entry(const struct field_table *table,
                                          const struct field *field, const struct yaml_value *map);
/* Passes NULL and an entry whose value is a map or null; a failure names the file, line and key. */
bool yaml_expect_map(const struct yaml_entry *entry, struct failure *failure);
