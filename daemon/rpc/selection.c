#include "selection.h"

#include "access.h"

#include <sys/param.h>

enum {
    SLICE_JOBS = 2048,
    RANGE_COST = 4,
    FEW_JOBS = 64,
};

bool selection_is_by_id(const struct selection *self)
{
    return GIVEN(&self->selector, SELECT_IDS) || self->selector.last;
}

static void narrow_to_last(struct db *db, struct selector *selector, uid_t owner)
{
    int64_t last = db_last_job(db, owner);
    bool is_among = last && id_set_has(&selector->ids, last);
    selector->ids.count = 0;
    if (is_among)
        id_set_add(&selector->ids, last);
}

static void count_total(void *context, const struct pool_total *total)
{
    *(bool *)context = true;
}

static void scan_slice(struct db *db, struct call *call)
{
    struct selection *self = (struct selection *)call;
    struct id_set *ids = &self->selector.ids;
    if (self->selector.last)
        narrow_to_last(db, &self->selector, self->owner);
    if (self->selector.pool)
        db_totals_each(db, self->selector.pool, count_total, &self->pool_has_jobs);
    self->scanned = 0;
    for (size_t spent = 0; spent < self->slice_jobs && self->range < ids->count;
         spent += RANGE_COST) {
        struct id_range range = ids->ranges[self->range];
        size_t most = self->slice_jobs - spent;
        struct scanned_job *jobs = self->jobs + self->count + self->scanned;
        size_t found = db_jobs_scan(db, &self->selector, MAX(range.first, self->cursor + 1),
                                    range.last, jobs, most);
        self->scanned += found;
        spent += found;
        self->cursor = found == most ? jobs[found - 1].id : MAX(self->cursor, range.last);
        self->range += self->cursor >= range.last;
    }
    self->is_complete = self->range == ids->count;
}

static bool check_named(struct selection *self, struct failure *failure)
{
    const struct scanned_job *job = self->jobs + self->count, *end = job + self->scanned;
    for (; self->next_named < self->named.count; self->next_named++) {
        struct id_range *range = &self->named.ranges[self->next_named];
        for (; range->first <= range->last; range->first++) {
            if (range->first > self->cursor)
                return true;
            while (job < end && job->id < range->first)
                job++;
            if (job == end || job->id != range->first)
                return fail_unknown_job(failure, range->first);
            if (!self->only_looks && !access_check_owner(&self->call, job->id, job->owner, failure))
                return false;
        }
    }
    return true;
}

/* Another user's job has no name, or a filter would tell what it is. */
static bool is_covered(const struct selection *self, const struct scanned_job *job)
{
    if (self->owner != ANY_USER && job->owner != self->owner)
        return false;
    return access_owns(&self->call, job->owner) || (self->only_looks && !self->selector.name);
}

static void keep_matches(struct selection *self)
{
    const struct scanned_job *scanned = self->jobs + self->count;
    for (size_t i = 0; i < self->scanned; i++) {
        struct scanned_job job = scanned[i];
        const struct job *live =
            job_state_is_final(job.state) ? NULL : core_job(self->call.core, job.id);
        job.state = live ? live->state : job.state;
        if (job.matches && is_covered(self, &job) &&
            (!self->selector.states || self->selector.states >> job.state & 1))
            self->jobs[self->count++] = job;
    }
}

static void read_slice(struct selection *self, size_t jobs);

static void slice_done(struct call *call)
{
    struct selection *self = (struct selection *)call;
    struct failure failure;
    bool pool_is_known = !self->selector.pool || self->pool_has_jobs ||
                         core_find_pool(call->core, self->selector.pool, &failure);
    if (!pool_is_known || !check_named(self, &failure)) {
        call_fail(call, &failure);
        return;
    }
    keep_matches(self);
    bool has_enough =
        self->wanted && (self->count >= self->wanted || self->slice_jobs == SLICE_JOBS);
    if (self->is_complete || has_enough)
        self->next(call);
    else
        read_slice(self, SLICE_JOBS);
}

static void read_slice(struct selection *self, size_t jobs)
{
    size_t left = self->selector.last ? 1 : jobs;
    self->slice_jobs = jobs;
    if (self->capacity < self->count + left) {
        self->capacity = self->count * 2 + left;
        self->jobs = xreallocarray(self->jobs, self->capacity, sizeof *self->jobs);
    }
    call_store(&self->call, STORE_READ, scan_slice, slice_done);
}

/* Filters and `last` mean the caller's own jobs, for root too. Ids mean whosever they are. */
static bool choose_owner(struct selection *self, struct failure *failure)
{
    const struct selector *selector = &self->selector;
    bool is_anyones =
        !self->call.core->is_shared || (GIVEN(selector, SELECT_IDS) && !selector->last);
    self->owner = is_anyones ? ANY_USER : self->call.connection->peer.uid;
    if (!selector->user)
        return true;
    if (!access_find_user(selector->user, &self->owner, failure))
        return false;
    return self->only_looks || access_owns(&self->call, self->owner) ||
           fail(failure, FAILURE_DENIED, "user: only root may do that to the jobs of others");
}

static void begin(struct selection *self, call_step *next)
{
    struct failure failure;
    if (!choose_owner(self, &failure)) {
        call_fail(&self->call, &failure);
        return;
    }
    struct id_set *ids = &self->selector.ids;
    for (size_t i = 0; i < ids->count && !self->selector.last; i++)
        if (ids->ranges[i].named && ids->ranges[i].first > self->cursor)
            id_set_append(&self->named, ids->ranges[i]);
    id_set_normalize(&self->named);
    /* Jobs that come later are not covered. */
    if (!GIVEN(&self->selector, SELECT_IDS))
        id_set_append(ids, (struct id_range){1, MAX(1, self->call.core->next_id - 1)});
    id_set_normalize(ids);
    while (self->range < ids->count && ids->ranges[self->range].last <= self->cursor)
        self->range++;
    if (!self->wanted && !self->selector.last && id_set_size(ids) > FEW_JOBS)
        call_add_weight(&self->call, CALL_LARGE_WEIGHT);
    self->next = next;
    read_slice(self, self->wanted ? MIN(self->wanted, SLICE_JOBS) : SLICE_JOBS);
}

void selection_run(struct selection *self, call_step *next)
{
    if (selector_is_empty(&self->selector))
        call_refuse(&self->call, FAILURE_INVALID,
                    "say which jobs: ids, last, name, pool, state or all");
    else
        begin(self, next);
}

void selection_run_slice(struct selection *self, size_t wanted, call_step *next)
{
    self->wanted = wanted;
    begin(self, next);
}

void selection_release(struct call *call)
{
    struct selection *self = (struct selection *)call;
    free(self->jobs);
    id_set_free(&self->named);
}
