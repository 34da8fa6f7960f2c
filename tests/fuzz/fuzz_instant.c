/* A time that is taken is the same when libc writes it in UTC, and a bare one is soon to come. */
#include "fuzz.h"
#include "instant.h"
#include "quantity.h"

#include <time.h>

/* 2030-03-30, the day before the clocks change in the zone below. */
#define SPRING (INT64_C(1901059200) * SECOND)

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
    uint8_t choice = take_byte(&data, &size);
    int64_t now = SPRING + (choice & 1) * (210 * DAY) + choice * (10 * MINUTE), instant, again;
    AUTO_FREE char *text = xmemdup(data, size);
    struct failure failure = {0};
    if (!instant_parse(text, now, &instant, &failure)) {
        check_explains(&failure);
        return 0;
    }
    if (strspn(text + strspn(text, " \t"), "0123456789") < 4)
        assert(instant > now && instant <= now + 25 * HOUR);
    time_t seconds = instant / SECOND;
    struct tm parts;
    char written[32];
    strftime(written, sizeof written, "%FT%TZ", gmtime_r(&seconds, &parts));
    if (parts.tm_year + 1900 >= 1000 && parts.tm_year + 1900 <= 9999)
        assert(instant_parse(written, now, &again, &failure) && again == seconds * SECOND);
    return 0;
}
