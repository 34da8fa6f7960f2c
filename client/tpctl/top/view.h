/* The layout of `tpctl top`: totals, pools, jobs, the chosen job's output, and the keys. */
#pragma once

#include "model.h"

struct top_view {
    bool is_zoomed;       /* the output has the whole screen */
    const char *question; /* "Cancel" or "Retry" while that waits for an answer */
    int64_t question_job;
    int first_row, page; /* of the jobs that were drawn last */
};

void top_view_draw(struct top_view *view, const struct top_model *model);
