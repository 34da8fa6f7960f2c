/* Numbers, durations and sizes as people write them. Durations and times count microseconds. */
#pragma once

#include "failure.h"

#include <stdint.h>

#define MILLISECOND INT64_C(1000)
#define SECOND (1000 * MILLISECOND)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)
/* Small enough that sums of times and durations cannot overflow. */
#define DURATION_MAX (36500 * DAY)
#define DECIMAL_ONE INT64_C(1000000)

struct quantity_text {
    char text[32];
};

bool integer_parse(const char *text, int64_t *value, struct failure *failure);
/* "2", "0.5". */
bool decimal_parse(const char *text, double *value, struct failure *failure);
/* "250ms", "1h30m", "2d"; a bare number is seconds. */
bool duration_parse(const char *text, int64_t *duration, struct failure *failure);
/* "512", "10K", "1.5GiB": powers of 1,024. */
bool size_parse(const char *text, int64_t *size, struct failure *failure);
/* Rounded for people: "250ms", "1.5s", "4m", "1h30m". */
struct quantity_text duration_format(int64_t duration);
struct quantity_text size_format(int64_t size);
