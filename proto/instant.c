#include "instant.h"

#include "quantity.h"

#include <ctype.h>
#include <string.h>
#include <time.h>

struct written_time {
    struct tm parts;
    int64_t fraction;
    int zone_seconds;
    bool has_date, has_zone;
};

static bool take_char(const char **cursor, const char *any_of)
{
    if (!**cursor || !strchr(any_of, **cursor))
        return false;
    (*cursor)++;
    return true;
}

static bool take_digits(const char **cursor, int least, int most, int *value)
{
    int count = 0;
    for (*value = 0; count < most && isdigit((unsigned char)**cursor); count++)
        *value = *value * 10 + (*(*cursor)++ - '0');
    return count >= least;
}

static bool take_date(const char **cursor, struct tm *parts)
{
    if (!take_digits(cursor, 4, 4, &parts->tm_year))
        return false;
    bool dashes = take_char(cursor, "-");
    if (!take_digits(cursor, 2, 2, &parts->tm_mon) || (dashes && !take_char(cursor, "-")))
        return false;
    parts->tm_year -= 1900;
    parts->tm_mon--;
    return take_digits(cursor, 2, 2, &parts->tm_mday);
}

static bool take_clock(const char **cursor, struct written_time *time)
{
    struct tm *parts = &time->parts;
    if (!take_digits(cursor, 1, 2, &parts->tm_hour))
        return false;
    bool colons = take_char(cursor, ":");
    if ((!colons && !time->has_date) || !take_digits(cursor, 2, 2, &parts->tm_min))
        return false;
    if (colons ? !take_char(cursor, ":") : !isdigit((unsigned char)**cursor))
        return true;
    if (!take_digits(cursor, 2, 2, &parts->tm_sec))
        return false;
    if (take_char(cursor, ".,"))
        for (int64_t place = SECOND / 10; isdigit((unsigned char)**cursor); place /= 10)
            time->fraction += (*(*cursor)++ - '0') * place;
    return true;
}

static bool take_zone(const char **cursor, struct written_time *time)
{
    *cursor += strspn(*cursor, " ");
    time->has_zone = **cursor != '\0';
    if (!time->has_zone || take_char(cursor, "Zz"))
        return true;
    if (strncmp(*cursor, "UTC", 3) == 0) {
        *cursor += 3;
        return true;
    }
    int sign = **cursor == '-' ? -1 : 1, hours, minutes = 0;
    if (!take_char(cursor, "+-") || !take_digits(cursor, 2, 2, &hours))
        return false;
    if ((take_char(cursor, ":") || isdigit((unsigned char)**cursor)) &&
        !take_digits(cursor, 2, 2, &minutes))
        return false;
    time->zone_seconds = sign * (hours * 3600 + minutes * 60);
    return hours < 24 && minutes < 60;
}

static bool read_written(const char *cursor, struct written_time *time)
{
    cursor += strspn(cursor, " \t");
    time->has_date = strspn(cursor, "0123456789") >= 4;
    if (time->has_date && !(take_date(&cursor, &time->parts) && take_char(&cursor, "Tt ")))
        return false;
    return take_clock(&cursor, time) && take_zone(&cursor, time) && !cursor[strspn(cursor, " \t")];
}

static bool same_reading(const struct tm *a, const struct tm *b)
{
    return a->tm_year == b->tm_year && a->tm_mon == b->tm_mon && a->tm_mday == b->tm_mday &&
           a->tm_hour == b->tm_hour && a->tm_min == b->tm_min && a->tm_sec == b->tm_sec;
}

static long zone_at(const struct written_time *time, time_t moment)
{
    struct tm local;
    return time->has_zone ? time->zone_seconds : localtime_r(&moment, &local)->tm_gmtoff;
}

/* Counts the moments at which a clock shows `reading`: 0 or 2 where clocks are changed. `latest`
 * is set either way. */
static int find_moments(const struct written_time *time, time_t reading, time_t *latest)
{
    long before = zone_at(time, reading - 86400), after = zone_at(time, reading + 86400);
    bool before_fits = zone_at(time, reading - before) == before;
    bool after_fits = after != before && zone_at(time, reading - after) == after;
    *latest = reading - (after_fits ? after : before);
    return before_fits + after_fits;
}

bool instant_parse(const char *text, int64_t now, int64_t *instant, struct failure *failure)
{
    struct written_time time = {0};
    if (!read_written(text, &time))
        return fail(failure, FAILURE_INVALID,
                    "'%s' is not a time such as 18:30, 2030-05-17T18:30 or 2030-05-17T18:30+02:00",
                    text);
    tzset();
    if (!time.has_date) {
        time_t shown = now / SECOND + zone_at(&time, now / SECOND);
        struct tm today;
        gmtime_r(&shown, &today);
        time.parts.tm_year = today.tm_year;
        time.parts.tm_mon = today.tm_mon;
        time.parts.tm_mday = today.tm_mday;
    }
    struct tm normalized = time.parts;
    time_t reading = timegm(&normalized), moment;
    if (!same_reading(&normalized, &time.parts))
        return fail(failure, FAILURE_INVALID, "there is no such date or time as '%s'", text);
    int moments = find_moments(&time, reading, &moment);
    if (!time.has_date && moment * SECOND + time.fraction <= now)
        moments = find_moments(&time, reading + 86400, &moment);
    if (moments != 1)
        return fail(failure, FAILURE_INVALID,
                    "'%s' %s when the clocks change; add a zone such as +01:00", text,
                    moments ? "comes twice" : "is skipped");
    *instant = moment * SECOND + time.fraction;
    return true;
}
