#include "report.h"
#include "session.h"
#include "sink.h"
#include "verb.h"

struct events_options {
    uint64_t given;
    char *pool;
    int64_t count;
};

static const struct field rows[] = {
    {FIELD(events_options, pool, FIELD_NAME), "only those of this pool", "POOL", .short_flag = 'p'},
    {FIELD(events_options, count, FIELD_INT), "leave after N events", "N", .short_flag = 'n',
     .min = 1},
};
static const struct field_table table = FIELD_TABLE(events_options, rows);

static int run(struct invocation *call)
{
    const struct events_options *options = call->options;
    json_decref(session_call("events.subscribe", json_pack("{ss*}", "pool", options->pool)));
    for (int64_t seen = 0; !sink_error() && (!options->count || seen < options->count);) {
        json_auto_t *event = tpool_next_event(session());
        if (event) {
            report_json(event);
            seen++;
        } else if (tpool_error(session())->code) {
            session_die(tpool_error(session()));
        } else {
            session_sleep(-1, NEVER);
        }
    }
    return 0;
}

const struct verb verb_events = {
    .name = "events",
    .summary = "Print each change of a job or pool as it happens, as JSON Lines",
    .details = "It carries on when the daemon restarts, but is not told what happened meanwhile.\n"
               "A reader that falls 1 MiB behind gets an event of type 'dropped'.",
    .traits = TAKES_JSON,
    .options = &table,
    .run = run,
};
