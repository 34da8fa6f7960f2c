#include "allocation.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define SPACES " \t\r\n\\'\""

enum {
    LARGEST_PART = 10 * 1000 * 1000,
};

int64_t allocation_parse_time(const char *text)
{
    static const int64_t units[] = {DAY, HOUR, MINUTE, SECOND};
    int64_t parts[COUNT_OF(units)], total = 0;
    size_t count = 0;
    bool has_days = false;
    for (char *end;; text = end + 1) {
        if (!isdigit((unsigned char)*text) || count == COUNT_OF(parts) - !has_days)
            return 0;
        parts[count] = strtoll(text, &end, 10);
        if (parts[count++] > LARGEST_PART)
            return 0;
        if (count == 1 && *end == '-')
            has_days = true;
        else if (*end != ':')
            break;
    }
    size_t first = has_days ? 0 : count == 3 ? 1 : 2;
    for (size_t i = 0; i < count; i++)
        total += parts[i] * units[first + i];
    return total <= DURATION_MAX ? total : 0;
}

int64_t allocation_asked_by(const char *launcher)
{
    AUTO_FREE char *words = xstrdup(launcher);
    int64_t asked = 0;
    bool in_srun = false;
    for (char *rest, *word = strtok_r(words, SPACES "=", &rest); word;
         word = strtok_r(NULL, SPACES "=", &rest)) {
        if (!in_srun) {
            in_srun = strcmp(basename(word), "srun") == 0;
        } else if (strcmp(word, "--time") == 0 || strcmp(word, "-t") == 0) {
            word = strtok_r(NULL, SPACES, &rest);
            asked = word ? allocation_parse_time(word) : 0;
        } else if (strncmp(word, "-t", 2) == 0) {
            asked = allocation_parse_time(word + 2);
        }
    }
    /* Slurm rounds up to whole minutes. */
    return (asked + MINUTE - 1) / MINUTE * MINUTE;
}

/* The second margin is for one allocation to start a little more slowly than another. */
bool allocation_check_limit(int64_t length, int64_t limit, struct failure *failure)
{
    if (!length || !limit || limit + 2 * ALLOCATION_MARGIN <= length)
        return true;
    return fail(failure, FAILURE_INVALID,
                "a time limit of %s does not fit the launcher's allocations, which last %s and "
                "need %s to start and end",
                duration_format(limit).text, duration_format(length).text,
                duration_format(2 * ALLOCATION_MARGIN).text);
}
