#include "submission.h"

#include "bytes_json.h"
#include "clock.h"
#include "completions.h"

static const struct field option_rows[] = {
    {FIELD(submit_options, token, FIELD_TEXT), .min = 1, .max = 256},
    {FIELD(submit_options, sequence, FIELD_INT)},
    {FIELD(submit_options, fresh, FIELD_BOOL)},
    {FIELD(submit_options, watch, FIELD_BOOL)},
};

const struct field_table submit_options_table = FIELD_TABLE(submit_options, option_rows);

static void set_stalled(struct submission *self, bool stalled)
{
    struct submission_list *list = &self->call->rpc->stalled;
    if (stalled && !self->is_stalled)
        TAILQ_INSERT_TAIL(list, self, stalled_link);
    else if (!stalled && self->is_stalled)
        TAILQ_REMOVE(list, self, stalled_link);
    self->is_stalled = stalled;
}

/* Lets the connection's next submit go on. */
static void leave_line(struct submission *self)
{
    if (!self->is_in_line)
        return;
    struct submission_list *line = &self->call->connection->submissions;
    set_stalled(self, false);
    TAILQ_REMOVE(line, self, link);
    self->is_in_line = false;
    if (!TAILQ_EMPTY(line))
        set_stalled(TAILQ_FIRST(line), true);
}

void submission_release(struct submission *self)
{
    leave_line(self);
    batch_free(self->batch);
    free(self->full_pool);
    free(self->receipt);
    json_decref(self->result);
}

/* A wait that the core refuses was refused before the jobs were admitted. */
static void answer(struct submission *self)
{
    struct failure refused_before;
    json_t *ids = json_object_get(self->result, "ids");
    for (size_t i = 0; self->options.watch && i < (ids ? json_array_size(ids) : 1); i++) {
        json_t *id = ids ? json_array_get(ids, i) : json_object_get(self->result, "id");
        completions_watch(self->call->connection, json_integer_value(id), &refused_before);
    }
    call_reply(self->call, json_incref(self->result));
}

static void insert(struct db *db, struct store_task *task)
{
    const struct submission *self = CONTAINER_OF(task, struct submission, task);
    for (size_t i = 0; i < self->admitted; i++)
        if (!self->batch->entries[i].existing)
            db_job_insert(db, &self->batch->entries[i].job);
    if (self->receipt)
        db_receipt_insert(db, submission_uid(self), self->options.token, self->options.sequence,
                          clock_wall(), self->receipt);
}

static void inserted(struct store_task *task, const struct failure *failure)
{
    struct submission *self = CONTAINER_OF(task, struct submission, task);
    struct connection *connection = self->call->connection;
    connection->unstored_submissions--;
    if (!failure && self->number && self->admitted == self->batch->count)
        connection->may_follow = self->number + 1;
    rpc_read_clocks(self->call->rpc);
    for (size_t i = 0; i < self->admitted; i++) {
        const struct batch_entry *entry = &self->batch->entries[i];
        if (!entry->existing)
            core_job_submitted(self->call->core, entry->job.pending.id, entry->evicted, !failure);
    }
    if (failure)
        call_refuse(self->call, FAILURE_NOT_STORED, "not submitted: %s", failure->message);
    else
        answer(self);
}

static void admit(struct submission *self)
{
    struct connection *connection = self->call->connection;
    if (self->follows && (self->number != connection->may_follow || connection->peer_gone)) {
        call_reply(self->call, json_pack("{s[]}", "ids"));
        return;
    }
    struct admission_plan plan = {.culprit = -1};
    enum admission admission = submission_decide(self, &plan);
    if (admission == ADMISSION_REFUSED) {
        call_fail_job(self->call, &plan.failure, self->kind == SUBMIT_ONE ? -1 : plan.culprit);
    } else if (admission == ADMISSION_WAITS) {
        set_stalled(self, true);
    } else {
        /* First, since the marks that placing asks for must come after the rows. */
        self->task = (struct store_task){.kind = STORE_ADD, .run = insert, .done = inserted};
        store_add(self->call->rpc->setup.store, &self->task);
        connection->unstored_submissions++;
        submission_place(self, plan.verdict);
        if (self->options.token)
            self->receipt = json_dumps(self->result, JSON_LINE_FLAGS);
        leave_line(self);
    }
}

static void look_up_entry(struct db *db, struct submission *self, size_t index)
{
    struct batch_entry *entry = &self->batch->entries[index];
    uid_t owner = entry->job.pending.owner, other;
    if (entry->job.key && entry->existing >= 0) {
        entry->existing =
            db_job_by_key(db, self->call->core->is_shared ? owner : ANY_USER, entry->job.key);
        db_job_state(db, entry->existing, &entry->existing_state, &other);
    }
    if (entry->job.dependency_count && !entry->parent_states)
        entry->parent_states = xcalloc(entry->job.dependency_count, sizeof *entry->parent_states);
    for (size_t i = 0; i < entry->job.dependency_count; i++) {
        int64_t parent = entry->job.dependencies[i].parent;
        if (parent < 0)
            continue;
        bool exists = db_job_state(db, parent, &entry->parent_states[i], &other);
        /* Not even for root, since a retry of the parent brings its dependents along. */
        bool is_foreign = exists && other != owner && self->call->core->is_shared;
        if ((!exists || is_foreign) && !entry->existing && self->kind != SUBMIT_RETRY) {
            self->parent_is_foreign = is_foreign;
            self->unknown_parent = parent;
            self->unknown_parent_of = (long)index;
        }
    }
}

static void look_up(struct db *db, struct store_task *task)
{
    struct submission *self = CONTAINER_OF(task, struct submission, task);
    if (self->options.token && !self->options.fresh)
        self->receipt =
            db_receipt_find(db, submission_uid(self), self->options.token, self->options.sequence);
    for (size_t i = 0; !self->receipt && self->batch->needs_lookup && i < self->batch->count; i++)
        look_up_entry(db, self, i);
}

static void looked_up(struct store_task *task, const struct failure *failure)
{
    struct submission *self = CONTAINER_OF(task, struct submission, task);
    self->call->rpc->is_looking_up = false;
    rpc_read_clocks(self->call->rpc);
    if (failure) {
        call_fail(self->call, failure);
    } else if (self->receipt) {
        self->result = json_loads(self->receipt, JSON_MESSAGE_FLAGS, NULL);
        answer(self);
    } else {
        admit(self);
    }
}

static bool needs_lookup(const struct submission *self)
{
    return self->batch->needs_lookup || (self->options.token && !self->options.fresh);
}

static bool has_room_now(const struct submission *self)
{
    const struct core *core = self->call->core;
    const struct pool *full = core_pool(core, self->full_pool);
    const struct pool *first = core_pool(core, self->batch->entries[0].job.pending.pool);
    if (!full || !first || core->draining || full->record.state != POOL_RUNNING ||
        first->record.state != POOL_RUNNING)
        return true;
    if (self->kind != SUBMIT_PREFIX && full->settings.policy != FULL_BLOCK)
        return true;
    /* A batch that the pool has become too small for goes on to be refused. */
    if (self->kind == SUBMIT_ALL && self->room_needed > full->settings.max + full->settings.queue)
        return true;
    return core_pool_room(core, full, submission_uid(self)) >= self->room_needed ||
           (self->kind == SUBMIT_ONE && core_pool_room(core, first, submission_uid(self)) > 0);
}

/* One look-up at a time, so that two submits with one key cannot both find none. */
static bool may_go_on(const struct submission *self)
{
    const struct connection *connection = self->call->connection;
    if (connection->caller_runs && core_job(self->call->core, connection->caller_runs) &&
        !self->call->core->draining)
        return false;
    if (self->follows && connection->unstored_submissions)
        return false;
    return (!self->full_pool || has_room_now(self)) &&
           !(needs_lookup(self) && self->call->rpc->is_looking_up);
}

static void go_on(struct submission *self)
{
    set_stalled(self, !may_go_on(self));
    if (self->is_stalled)
        return;
    if (!needs_lookup(self)) {
        admit(self);
        return;
    }
    self->call->rpc->is_looking_up = true;
    self->task = (struct store_task){.kind = STORE_READ, .run = look_up, .done = looked_up};
    store_add(self->call->rpc->setup.store, &self->task);
}

void submission_start(struct submission *self, struct call *call, enum submission_kind kind,
                      struct batch *batch)
{
    self->call = call;
    self->kind = kind;
    self->batch = batch;
    struct failure failure;
    long culprit;
    if (!batch_link(batch, &culprit, &failure)) {
        call_fail_job(call, &failure, kind == SUBMIT_ONE ? -1 : culprit);
        return;
    }
    /* Shared fields make a batch far larger than its line. */
    call_add_weight(call, batch->bytes);
    TAILQ_INSERT_TAIL(&call->connection->submissions, self, link);
    self->is_in_line = true;
    if (TAILQ_FIRST(&call->connection->submissions) == self)
        go_on(self);
}

void submissions_turn(struct rpc *rpc)
{
    if (!TAILQ_EMPTY(&rpc->stalled))
        rpc_read_clocks(rpc);
    /* One that goes on stalls the next of its connection, at the end of this list. */
    for (struct submission *kept = NULL, *self;
         (self = kept ? TAILQ_NEXT(kept, stalled_link) : TAILQ_FIRST(&rpc->stalled));) {
        if (self->full_pool && self->call->connection->peer_gone)
            call_free(self->call);
        else if (may_go_on(self))
            go_on(self);
        else
            kept = self;
    }
}
