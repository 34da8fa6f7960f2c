#include "attempt.h"

#define ROW(member, type) FIELD(attempt, member, type)

static const struct field rows[] = {
    [ATTEMPT_STATE] = {ROW(state, FIELD_CHOICE), .choices = job_state_names},
    [ATTEMPT_EXIT_CODE] = {ROW(exit_code, FIELD_INT)},
    [ATTEMPT_SIGNAL] = {ROW(signal, FIELD_INT)},
    [ATTEMPT_UNSTARTED] = {ROW(unstarted, FIELD_BOOL)},
    [ATTEMPT_REASON] = {ROW(reason, FIELD_TEXT)},
    [ATTEMPT_WORKER] = {ROW(worker, FIELD_TEXT)},
    [ATTEMPT_STARTED] = {ROW(started, FIELD_TIME)},
    [ATTEMPT_ENDED] = {ROW(ended, FIELD_TIME)},
    [ATTEMPT_CPU_TIME] = {ROW(cpu_time, FIELD_DURATION)},
    [ATTEMPT_PEAK_MEMORY] = {ROW(peak_memory, FIELD_SIZE)},
    [ATTEMPT_STDOUT_SIZE] = {"stdout_size", FIELD_SIZE,
                             offsetof(struct attempt, sizes[STREAM_STDOUT])},
    [ATTEMPT_STDERR_SIZE] = {"stderr_size", FIELD_SIZE,
                             offsetof(struct attempt, sizes[STREAM_STDERR])},
    [ATTEMPT_UNITS] = {ROW(units, FIELD_LIST)},
    [ATTEMPT_WARM] = {ROW(warm, FIELD_BOOL)},
    [ATTEMPT_COLD_REASON] = {ROW(cold_reason, FIELD_TEXT)},
    [ATTEMPT_NODE] = {ROW(node, FIELD_TEXT)},
    [ATTEMPT_ALLOCATION] = {ROW(allocation, FIELD_TEXT)},
};

const struct field_table attempt_table = FIELD_TABLE(attempt, rows);
const char *const stream_names[STREAM_COUNT] = {"stdout", "stderr"};

void attempt_free(struct attempt *attempt)
{
    fields_free(&attempt_table, attempt);
}
