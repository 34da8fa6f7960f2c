/* job.select, job.list and job.overview. */
#include "job_json.h"
#include "methods.h"
#include "pool_json.h"
#include "selection.h"

#include <sys/param.h>

enum {
    LIST_LIMIT = 128, /* other clients wait while a page is encoded */
    OVERVIEW_LIMIT = 10,
    MOST_OVERVIEW_LIMIT = 1000,
};

static void answer_select(struct call *call)
{
    const struct selection *self = (struct selection *)call;
    CLEANUP(id_set_free) struct id_set ids = {0};
    for (size_t i = 0; i < self->count; i++)
        id_set_add(&ids, self->jobs[i].id);
    call_reply(call, json_pack("{so}", "ids", id_set_to_json(&ids)));
}

static void select_jobs(struct call *call)
{
    ((struct selection *)call)->only_looks = true;
    selection_run((struct selection *)call, answer_select);
}

const struct method method_job_select = {METHOD("job.select", selection, select_jobs),
                                         .records = {SELECTION_RECORD},
                                         .release = selection_release};

struct list_params {
    uint64_t given;
    int64_t cursor, limit;
    char *pool;
};

static const struct field list_rows[] = {
    {FIELD(list_params, cursor, FIELD_INT), .max = INT64_C(1) << 53},
    {FIELD(list_params, limit, FIELD_INT), .min = 1}};
static const struct field_table list_table = FIELD_TABLE(list_params, list_rows);
static const struct field overview_rows[] = {
    {FIELD(list_params, pool, FIELD_NAME)},
    {FIELD(list_params, limit, FIELD_INT), .min = 1, .max = MOST_OVERVIEW_LIMIT}};
static const struct field_table overview_table = FIELD_TABLE(list_params, overview_rows);

struct list_call {
    struct selection selection;
    struct list_params params;
    struct job_page page;
    struct pool_totals totals;
};

static void read_page(struct db *db, struct call *call)
{
    job_page_read(db, &((struct list_call *)call)->page);
}

static void answer_list(struct call *call)
{
    const struct list_call *self = (struct list_call *)call;
    const struct selection *selection = &self->selection;
    json_t *cursor = self->page.read < selection->count
                         ? json_integer(self->page.ids[self->page.read - 1])
                     : selection->is_complete ? json_null()
                                              : json_integer(selection->cursor);
    call_reply(call,
               json_pack("{so so}", "jobs", job_page_to_json(call, &self->page), "cursor", cursor));
}

static void list_slice(struct call *call)
{
    struct list_call *self = (struct list_call *)call;
    for (size_t i = 0; i < MIN(self->selection.wanted, self->selection.count); i++)
        job_page_add(&self->page, self->selection.jobs[i].id);
    call_store(call, STORE_READ, read_page, answer_list);
}

static void list(struct call *call)
{
    struct list_call *self = (struct list_call *)call;
    self->selection.cursor = self->params.cursor;
    self->selection.only_looks = true;
    selection_run_slice(&self->selection,
                        self->params.limit ? (size_t)self->params.limit : LIST_LIMIT, list_slice);
}

static void add_unfinished(struct job_page *page, const struct pool *pool, size_t limit)
{
    const struct job *job;
    TAILQ_FOREACH(job, &pool->busy, link)
        job_page_add(page, job->id);
    struct job *queued[MOST_OVERVIEW_LIMIT];
    size_t count = core_pool_next_queued(pool, queued, limit);
    for (size_t i = 0; i < count; i++)
        job_page_add(page, queued[i]->id);
    const struct job_list *others[] = {&pool->waiting, &pool->doubted, &pool->aside};
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        count = 0;
        for (job = TAILQ_FIRST(others[i]); job && count++ < limit; job = TAILQ_NEXT(job, link))
            job_page_add(page, job->id);
    }
}

static void read_overview(struct db *db, struct call *call)
{
    struct list_call *self = (struct list_call *)call;
    struct job_page *page = &self->page;
    AUTO_FREE struct scanned_job *finished = xcalloc((size_t)self->params.limit, sizeof *finished);
    size_t unfinished = page->count;
    const struct peer *peer = &call->connection->peer;
    for (size_t i = db_jobs_by_end(db, self->params.pool, peer->is_admin ? ANY_USER : peer->uid,
                                   true, finished, (size_t)self->params.limit);
         i-- > 0;) {
        size_t at = 0;
        while (at < unfinished && page->ids[at] != finished[i].id)
            at++;
        if (at == unfinished)
            job_page_add(page, finished[i].id);
    }
    job_page_read(db, page);
    pool_totals_read(db, self->params.pool, &self->totals);
}

static void answer_overview(struct call *call)
{
    const struct list_call *self = (struct list_call *)call;
    struct failure failure;
    if (self->params.pool && !self->totals.count &&
        !core_find_pool(call->core, self->params.pool, &failure))
        call_fail(call, &failure);
    else
        call_reply(call, json_pack("{so so}", "jobs", job_page_to_json(call, &self->page), "pools",
                                   pools_to_json(call, self->params.pool, &self->totals)));
}

static void overview(struct call *call)
{
    struct list_call *self = (struct list_call *)call;
    if (!self->params.limit)
        self->params.limit = OVERVIEW_LIMIT;
    for (const struct pool *pool = call->core->pools; pool; pool = pool->hh.next)
        if (!self->params.pool || strcmp(self->params.pool, pool->record.name) == 0)
            add_unfinished(&self->page, pool, (size_t)self->params.limit);
    call_store(call, STORE_READ, read_overview, answer_overview);
}

static void release(struct call *call)
{
    struct list_call *self = (struct list_call *)call;
    job_page_free(&self->page);
    pool_totals_free(&self->totals);
    selection_release(call);
}

const struct method method_job_list = {
    METHOD("job.list", list_call, list),
    .records = {SELECTION_RECORD, RECORD(list_call, params, list_table)}, .release = release,
    .has_large_reply = true};
const struct method method_job_overview = {METHOD("job.overview", list_call, overview),
                                           .records = {RECORD(list_call, params, overview_table)},
                                           .release = release, .has_large_reply = true};
