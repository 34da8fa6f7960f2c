#include "job_state.h"

const char *const job_state_names[JOB_STATE_COUNT + 1] = {
#define X(name, word) word,
    JOB_STATES(X)
#undef X
};
