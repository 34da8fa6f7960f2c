/* A batch file is refused with its name, or each of its jobs has a line and is one that the daemon
 * can read. */
#include "batch_file.h"
#include "field_json.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    CLEANUP(buffer_free) struct buffer text = {0};
    buffer_append(&text, data, size);
    CLEANUP(batch_file_free) struct batch_file file = {"jobs", &(struct job_spec){0}};
    struct failure failure = {0};
    if (!batch_file_parse(&file, &text, &failure)) {
        assert(strncmp(failure.message, "jobs:", 5) == 0);
        return 0;
    }
    for (size_t i = 0; i < json_array_size(file.jobs); i++) {
        CLEANUP(job_spec_free) struct job_spec spec = {0};
        assert(json_integer_value(json_array_get(file.lines, i)) >= 1);
        assert(fields_from_json((const struct field_table *[]){&job_spec_table, NULL},
                                (void *[]){&spec}, json_array_get(file.jobs, i), &failure));
        assert(spec.argv.size);
    }
    return 0;
}
