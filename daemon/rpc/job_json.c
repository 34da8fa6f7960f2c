#include "job_json.h"

#include "access.h"
#include "bytes_json.h"
#include "strlist.h"

#include <inttypes.h>

/* JSON may take six bytes for one, and a reply must stay a message. */
enum {
    MOST_PAGE_BYTES = 2 << 20,
};

#define BIT(row) (UINT64_C(1) << (row))

static void set(json_t *job, const char *key, json_t *value)
{
    json_object_set_new_nocheck(job, key, value);
}

static void set_unless_zero(json_t *job, const char *key, int64_t number,
                            json_t *(*convert)(int64_t))
{
    if (number)
        set(job, key, convert(number));
}

static json_t *integer(int64_t number)
{
    return json_integer(number);
}

static void add_output(json_t *job, const struct job_record *record, bool brief)
{
    for (int stream = 0; stream < STREAM_COUNT; stream++) {
        const struct buffer *output = &record->output[stream];
        bool is_whole = (int64_t)output->size == record->report.sizes[stream];
        if (is_whole && (output->size || !brief))
            set(job, stream_names[stream], bytes_to_json(output->data, output->size));
    }
}

static void add_sizes(json_t *job, const struct attempt *report, bool brief)
{
    for (int stream = 0; stream < STREAM_COUNT; stream++)
        if (report->sizes[stream] || !brief)
            set(job, attempt_table.fields[ATTEMPT_STDOUT_SIZE + stream].name,
                json_integer(report->sizes[stream]));
}

void place_to_json(const struct place *place, json_t *json)
{
    if (place->node)
        set(json, "node", message_to_json(place->node));
    if (place->allocation)
        set(json, "allocation", message_to_json(place->allocation));
    if (place->message)
        set(json, "message", message_to_json(place->message));
}

static void add_run(json_t *json, const struct job *job)
{
    AUTO_FREE char *worker = worker_name(job->run->worker);
    set(json, "worker", json_string(worker));
    set(json, "started", seconds_to_json(job->run->started[WALL]));
    if (job->run->worker->place)
        place_to_json(job->run->worker->place, json);
    if (job->run->suspended)
        set(json, "suspended", json_true());
    if (job->run->units.size)
        set(json, "units", strlist_to_json(&job->run->units));
}

static void add_live(const struct rpc *rpc, json_t *json, const struct job *job)
{
    AUTO_FREE char *reason = core_job_explain(rpc->core, job);
    const char *trouble = store_trouble(rpc->setup.store);
    if (trouble && (job->phase == PHASE_ASSIGNED || job->phase == PHASE_ENDING)) {
        free(reason);
        reason = xasprintf("waits for the store: %s", trouble);
    }
    set(json, "state", json_string(job_state_names[job->state]));
    set(json, "reason", text_to_json(reason));
    set(json, "pool", json_string(job->pool->record.name));
    set(json, "priority", json_integer(job->priority));
    set(json, "attempts", json_integer(job_attempts_ended(job) + (job->state == JOB_RUNNING)));
    const struct job_plan *plan = job_plan(job);
    if (plan && plan->held)
        set(json, "held", json_true());
    if (plan && job->phase == PHASE_WAITING)
        set_unless_zero(json, "due", plan->due[WALL], seconds_to_json);
    if (job->phase == PHASE_RUNNING)
        add_run(json, job);
}

static void add_stored(json_t *json, const struct job_record *record, bool with_report,
                       enum read_parts parts)
{
    static const char *const nullable[] = {"reason", "pool",      "worker",
                                           "argv",   "exit_code", "signal"};
    for (size_t i = 0; i < COUNT_OF(nullable); i++)
        set(json, nullable[i], json_null());
    fields_to_json(&job_spec_table, &record->spec, parts & READ_ENVIRONMENT ? 0 : BIT(SPEC_SET_ENV),
                   json);
    if (record->environment)
        set(json, "env", strlist_to_json(&record->environment->entries));
    set_unless_zero(json, "submitted", record->submitted, seconds_to_json);
    set_unless_zero(json, "ended", record->ended, seconds_to_json);
    set_unless_zero(json, "retry_of", record->retry_of, integer);
    set_unless_zero(json, "retried_by", record->retried_by, integer);
    if (with_report)
        fields_to_json(&attempt_table, &record->report, BIT(ATTEMPT_STATE), json);
    if (record->reason)
        set(json, "reason", text_to_json(record->reason));
    if (record->forgotten)
        set(json, "exit_code", json_integer(0));
}

/* An attempt that was asked for by number is told as it ended, whatever became of the job. */
static void add_attempt(json_t *json, const struct job_record *record)
{
    set(json, "attempt", json_integer(record->attempt));
    fields_to_json(&attempt_table, &record->report, 0, json);
    set(json, "reason", text_to_json(record->report.reason));
}

json_t *job_to_json(const struct call *call, const struct job_record *record, enum read_parts parts)
{
    const struct job *live =
        job_state_is_final(record->state) ? NULL : core_job(call->core, record->id);
    bool brief = parts & READ_BRIEF && record->state == JOB_SUCCEEDED;
    bool with_report = record->has_report && !(live && live->state == JOB_RUNNING);
    json_t *json = json_object();
    set(json, "id", json_integer(record->id));
    set(json, "state", json_string_nocheck(job_state_names[record->state]));
    set(json, "attempts", json_integer(record->attempts));
    if (record->forgotten)
        set(json, "forgotten", json_true());
    if (!brief && call->core->is_shared)
        set(json, "uid", json_integer(record->owner));
    if (!brief)
        add_stored(json, record, with_report, parts);
    if (live)
        add_live(call->rpc, json, live);
    if (parts & READ_ONE_ATTEMPT)
        add_attempt(json, record);
    if (with_report || parts & READ_ONE_ATTEMPT)
        add_sizes(json, &record->report, brief);
    if (parts & READ_OUTPUT)
        add_output(json, record, brief);
    access_trim_job(call, record->owner, json);
    return json;
}

void job_page_add(struct job_page *page, int64_t id)
{
    if (page->count % 64 == 0)
        page->ids = xreallocarray(page->ids, page->count + 64, sizeof *page->ids);
    page->ids[page->count++] = id;
}

void job_page_read(struct db *db, struct job_page *page)
{
    page->records = xreallocarray(NULL, page->count, sizeof *page->records);
    for (size_t bytes = 0; page->read < page->count && bytes < MOST_PAGE_BYTES; page->read++) {
        db_job_read(db, page->ids[page->read], 0, page->parts, &page->records[page->read]);
        bytes += page->records[page->read].bytes;
    }
}

json_t *job_page_to_json(const struct call *call, const struct job_page *page)
{
    json_t *jobs = json_array();
    for (size_t i = 0; i < page->read; i++)
        if (page->records[i].exists)
            json_array_append_new(jobs, job_to_json(call, &page->records[i], page->parts));
    return jobs;
}

void job_page_free(struct job_page *page)
{
    for (size_t i = 0; i < page->read; i++)
        job_record_free(&page->records[i]);
    free(page->records);
    free(page->ids);
    *page = (struct job_page){0};
}
