/* A duration or size is in range, and how it is shown reads back as nearly the same. */
#include "fuzz.h"
#include "need.h"
#include "quantity.h"

static void check(const char *text, bool (*parse)(const char *, int64_t *, struct failure *),
                  struct quantity_text (*format)(int64_t), int64_t most)
{
    struct failure failure = {0};
    int64_t value, again;
    if (!parse(text, &value, &failure)) {
        check_explains(&failure);
        return;
    }
    assert(value >= 0 && value <= most);
    assert(parse(format(value).text, &again, &failure));
    assert(llabs(again - value) <= value / 2);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = xmemdup(data, size);
    check(text, duration_parse, duration_format, DURATION_MAX);
    check(text, size_parse, size_format, INT64_C(1) << 60);
    struct need need;
    struct failure failure;
    if (need_parse(text, &need, &failure))
        assert(need.count >= 1 && name_check(need.name, &failure));
    return 0;
}
