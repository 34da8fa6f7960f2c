/* What the fuzz targets share. A property that does not hold aborts, which libFuzzer reports. */
#pragma once

#include "field.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Takes the input's first byte, which steers the target; 0 when there is none. */
uint8_t take_byte(const uint8_t **data, size_t *size);
/* Takes a byte and gives the tables of the protocol in turn. */
const struct field_table *take_table(const uint8_t **data, size_t *size);
bool same_bytes(const struct buffer *a, const struct buffer *b);
/* The packed form of `record` unpacks, and packs to the same bytes. */
void check_packs(const struct field_table *table, const void *record);
/* A refusal has a kind and says why. */
void check_explains(const struct failure *failure);
