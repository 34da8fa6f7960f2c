#include "quantity.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct unit {
    const char *name;
    int64_t scale;
};

static const struct unit duration_units[] = {
    {"us", 1},      {"ms", MILLISECOND}, {"s", SECOND}, {"sec", SECOND},
    {"m", MINUTE},  {"min", MINUTE},     {"h", HOUR},   {"d", DAY},
    {"w", 7 * DAY}, {"", SECOND},        {NULL},
};

#define SIZE_UNIT(letter, shift)                                                                   \
    {letter, INT64_C(1) << (shift)}, {letter "B", INT64_C(1) << (shift)},                          \
    {                                                                                              \
        letter "iB", INT64_C(1) << (shift)                                                         \
    }
static const struct unit size_units[] = {
    SIZE_UNIT("K", 10),
    SIZE_UNIT("M", 20),
    SIZE_UNIT("G", 30),
    SIZE_UNIT("T", 40),
    {"B", 1},
    {"", 1},
    {NULL},
};

static const char *skip_blanks(const char *text)
{
    return text + strspn(text, " \t");
}

bool integer_parse(const char *text, int64_t *value, struct failure *failure)
{
    char *end;
    errno = 0;
    *value = strtoll(text, &end, 10);
    if (end == text || *skip_blanks(end))
        return fail(failure, FAILURE_INVALID, "'%s' is not a whole number", text);
    return errno == 0 || fail(failure, FAILURE_INVALID, "%s is out of range", text);
}

/* Not strtod, which follows the locale and takes exponents, hex and "nan". */
static bool take_number(const char **cursor, double *number)
{
    const char *at = *cursor;
    bool has_digit = false;
    for (*number = 0; isdigit((unsigned char)*at); at++, has_digit = true)
        *number = *number * 10 + (*at - '0');
    if (*at == '.') {
        double place = 1;
        for (at++; isdigit((unsigned char)*at); at++, has_digit = true)
            *number += (*at - '0') * (place /= 10);
    }
    *cursor = skip_blanks(at);
    return has_digit;
}

bool decimal_parse(const char *text, double *value, struct failure *failure)
{
    const char *cursor = skip_blanks(text);
    return (take_number(&cursor, value) && !*cursor) ||
           fail(failure, FAILURE_INVALID, "'%s' is not a number such as 2 or 0.5", text);
}

/* Reads a number and its unit, and adds their product to `total`. */
static const struct unit *take_term(const char **cursor, const struct unit *units, double *total)
{
    double number;
    if (!take_number(cursor, &number))
        return NULL;
    size_t length = 0;
    while (isalpha((unsigned char)(*cursor)[length]))
        length++;
    for (const struct unit *unit = units; unit->name; unit++) {
        if (strlen(unit->name) == length && strncasecmp(unit->name, *cursor, length) == 0) {
            *cursor = skip_blanks(*cursor + length);
            *total += number * (double)unit->scale;
            return unit;
        }
    }
    return NULL;
}

bool duration_parse(const char *text, int64_t *duration, struct failure *failure)
{
    const char *cursor = skip_blanks(text);
    double total = 0;
    bool first = true;
    do {
        const struct unit *unit = take_term(&cursor, duration_units, &total);
        /* "1h30" could mean minutes or seconds. */
        if (!unit || (!*unit->name && (!first || *cursor)))
            return fail(failure, FAILURE_INVALID,
                        "'%s' is not a duration such as 250ms, 30s, 1h30m or 2d", text);
        first = false;
    } while (*cursor);
    if (total > (double)DURATION_MAX)
        return fail(failure, FAILURE_INVALID, "'%s' is longer than 100 years", text);
    *duration = (int64_t)(total + 0.5); // NOLINT(bugprone-incorrect-roundings): never negative
    return true;
}

bool size_parse(const char *text, int64_t *size, struct failure *failure)
{
    const char *cursor = skip_blanks(text);
    double total = 0;
    if (!take_term(&cursor, size_units, &total) || *cursor)
        return fail(failure, FAILURE_INVALID, "'%s' is not a size such as 512, 10K or 1.5G", text);
    if (total > 0x1p60)
        return fail(failure, FAILURE_INVALID, "'%s' is too large", text);
    *size = (int64_t)total;
    return true;
}

/* `whole` with its unit, then `part` with its own unless it is 0. */
static struct quantity_text two_parts(int64_t whole, const char *unit, int64_t part,
                                      const char *part_unit)
{
    struct quantity_text out;
    if (part)
        snprintf(out.text, sizeof out.text, "%d%s%d%s", (int)whole, unit, (int)part, part_unit);
    else
        snprintf(out.text, sizeof out.text, "%d%s", (int)whole, unit);
    return out;
}

static struct quantity_text with_tenths(int64_t tenths, const char *unit)
{
    return tenths % 10 ? two_parts(tenths / 10, ".", tenths % 10, unit)
                       : two_parts(tenths / 10, unit, 0, "");
}

struct quantity_text duration_format(int64_t duration)
{
    if (duration <= 0)
        return two_parts(0, "s", 0, "");
    if (duration < MILLISECOND)
        return two_parts(duration, "us", 0, "");
    if (duration < SECOND)
        return two_parts(duration / MILLISECOND, "ms", 0, "");
    if (duration < 10 * SECOND)
        return with_tenths((duration + SECOND / 20) / (SECOND / 10), "s");
    duration += SECOND / 2;
    if (duration < MINUTE)
        return two_parts(duration / SECOND, "s", 0, "");
    if (duration < HOUR)
        return two_parts(duration / MINUTE, "m", duration % MINUTE / SECOND, "s");
    if (duration < DAY)
        return two_parts(duration / HOUR, "h", duration % HOUR / MINUTE, "m");
    return two_parts(duration / DAY, "d", duration % DAY / HOUR, "h");
}

struct quantity_text size_format(int64_t size)
{
    static const char *const names[] = {" B", " KiB", " MiB", " GiB", " TiB"};
    size_t unit = 0;
    double scaled = (double)size;
    for (; scaled >= 1024 && unit + 1 < COUNT_OF(names); unit++)
        scaled /= 1024;
    return with_tenths((int64_t)(scaled * 10), names[unit]);
}
