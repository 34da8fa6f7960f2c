/* job.watch and job.take: the completion service. */
#include "completions.h"
#include "job_json.h"
#include "methods.h"
#include "selection.h"

enum {
    DEFAULT_LIMIT = 256,
    MOST_LIMIT = 4096,
};

static int by_end(const void *left, const void *right)
{
    const struct scanned_job *a = left, *b = right;
    int64_t a_end = job_state_is_final(a->state) ? a->ended : INT64_MAX,
            b_end = job_state_is_final(b->state) ? b->ended : INT64_MAX;
    return a_end != b_end ? (a_end > b_end) - (a_end < b_end) : (a->id > b->id) - (a->id < b->id);
}

static void watch_selected(struct call *call)
{
    struct selection *self = (struct selection *)call;
    CLEANUP(id_set_free) struct id_set ids = {0};
    json_int_t periodic = 0;
    struct failure failure;
    bool by_filter = !selection_is_by_id(self);
    if (self->count)
        qsort(self->jobs, self->count, sizeof *self->jobs, by_end);
    for (size_t i = 0; i < self->count; i++) {
        const struct job *live = core_job(call->core, self->jobs[i].id);
        if (live && by_filter &&
            (job_is_periodic(live) || live == connection_caller(call->connection))) {
            periodic += job_is_periodic(live);
        } else if (completions_watch(call->connection, self->jobs[i].id, &failure)) {
            id_set_add(&ids, self->jobs[i].id);
        } else {
            call_fail(call, &failure);
            return;
        }
    }
    id_set_normalize(&ids);
    call_reply(call, json_pack("{so sI}", "ids", id_set_to_json(&ids), "periodic", periodic));
}

static void watch(struct call *call)
{
    selection_run((struct selection *)call, watch_selected);
}

const struct method method_job_watch = {METHOD("job.watch", selection, watch),
                                        .records = {SELECTION_RECORD},
                                        .release = selection_release};

struct take_params {
    uint64_t given;
    int64_t timeout, limit;
    bool output, brief;
};

enum {
    TAKE_TIMEOUT,
};
static const struct field take_rows[] = {
    [TAKE_TIMEOUT] = {FIELD(take_params, timeout, FIELD_DURATION)},
    {FIELD(take_params, limit, FIELD_INT), .min = 1},
    {FIELD(take_params, output, FIELD_BOOL)},
    {FIELD(take_params, brief, FIELD_BOOL)},
};
static const struct field_table take_table = FIELD_TABLE(take_params, take_rows);

struct take_call {
    struct call call;
    struct take_params params;
    struct taker taker;
    struct job_page page;
};

static void read_page(struct db *db, struct call *call)
{
    job_page_read(db, &((struct take_call *)call)->page);
}

static void answer(struct call *call)
{
    struct job_page *page = &((struct take_call *)call)->page;
    struct completions *completions = completions_of(call->connection);
    while (page->count > page->read)
        completions_unpop(completions, page->ids[--page->count]);
    json_t *missing = json_array();
    for (size_t i = 0; i < page->read; i++)
        if (!page->records[i].exists)
            json_array_append_new(missing, json_integer(page->ids[i]));
    call_reply(call, json_pack("{so so sI}", "jobs", job_page_to_json(call, page), "missing",
                               missing, "watched", (json_int_t)completions->watches.count));
}

static void try_take(struct call *call)
{
    struct take_call *self = (struct take_call *)call;
    struct completions *completions = completions_of(call->connection);
    int64_t limit = self->params.limit ? self->params.limit : DEFAULT_LIMIT;
    taker_clear(&self->taker);
    for (int64_t id; (int64_t)self->page.count < limit && self->page.count < MOST_LIMIT &&
                     (id = completions_pop(completions));)
        job_page_add(&self->page, id);
    if (self->page.count) {
        call_store(call, STORE_READ, read_page, answer);
    } else if (call->timed_out || completions->watches.count == 0) {
        answer(call);
    } else {
        completions_await(completions, &self->taker, call, try_take);
        call_park(call);
    }
}

static void take(struct call *call)
{
    struct take_call *self = (struct take_call *)call;
    self->page.parts =
        (self->params.output ? READ_OUTPUT : 0) | (self->params.brief ? READ_BRIEF : 0);
    if (GIVEN(&self->params, TAKE_TIMEOUT))
        call_set_timeout(call, self->params.timeout, try_take);
    try_take(call);
}

static void release_take(struct call *call)
{
    struct take_call *self = (struct take_call *)call;
    taker_clear(&self->taker);
    job_page_free(&self->page);
}

const struct method method_job_take = {METHOD("job.take", take_call, take),
                                       .records = {RECORD(take_call, params, take_table)},
                                       .release = release_take, .has_large_reply = true};
