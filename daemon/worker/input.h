/* The stdin of an interactive job. Bytes are counted from the start, so none is delivered twice. */
#pragma once

#include "link.h"

struct input {
    int pipe; /* -1 before the job starts and once it is closed */
    struct buffer pending;
    int64_t taken;
    bool ending;
    bool answer_due;
};

void input_add(struct input *input, const struct link_order *order);
/* Writes what the pipe takes. True when the daemon is to be answered now. */
bool input_feed(struct input *input);
void input_free(struct input *input);
