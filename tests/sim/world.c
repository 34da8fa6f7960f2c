#include "world.h"

const char *const pool_names[POOLS] = {"a", "b", "c", "d"};
const char *const launchers[2] = {"ssh far", "srun -t 1"};

int64_t world_random(struct world *world, int64_t bound)
{
    world->random = world->random * 6364136223846793005U + 1442695040888963407U;
    return (int64_t)((world->random >> 24) % (uint64_t)bound);
}

int world_pool_number(const struct pool *pool)
{
    return pool->record.name[0] - 'a';
}

static void add_write(struct world *world, struct write write)
{
    buffer_append(&world->writes, &write, sizeof write);
}

static struct row row_of(const struct job *job)
{
    struct row row = {
        .pool = world_pool_number(job->pool), .priority = job->priority, .state = JOB_QUEUED};
    if (job_plan(job))
        fields_pack(&job_plan_table, job_plan(job), &row.plan);
    return row;
}

void world_insert(struct world *world, const struct job *job, const struct fact *fact)
{
    if (job->id % 1024 == 1)
        world->facts = xreallocarray(world->facts, (size_t)job->id + 1024, sizeof *fact);
    world->facts[job->id] = *fact;
    world->fact_count = job->id;
    add_write(world, (struct write){WRITE_INSERT, job->id, .row = row_of(job)});
}

static void mark(void *world, const struct job *job)
{
    add_write(world, (struct write){WRITE_MARK, job->id, job->run->mark_serial});
}

static void unmark(void *world, const struct job *job)
{
    add_write(world, (struct write){WRITE_UNMARK, job->id});
}

static void save(void *world, const struct job *job, const void *report)
{
    add_write(world, (struct write){WRITE_SAVE, job->id, .row = row_of(job)});
}

static void finish(void *world, const struct job *job, const char *reason, const void *report)
{
    REQUIRE((struct world *)world, reason || report);
    add_write(world, (struct write){WRITE_FINISH, job->id, .row.state = job->outcome});
}

static void tidy(void *context, const struct pool *pool)
{
    struct world *world = context;
    REQUIRE(world, pool->unfinished == 0 && pool->workers == 0);
    add_write(world, (struct write){WRITE_TIDY, .row.pool = world_pool_number(pool)});
}

static void *spawn(void *context, struct worker *worker, struct failure *failure)
{
    struct world *world = context;
    REQUIRE(world, worker->guest || worker->pool->workers <= worker->pool->settings.max);
    int at = 0;
    while (at < world->process_count && world->processes[at].is_alive)
        at++;
    if (world->spawning_fails || at == MOST_PROCESSES) {
        fail(failure, FAILURE_SYSTEM, "no more processes");
        return NULL;
    }
    world->process_count += at == world->process_count;
    world->processes[at] = (struct process){.is_alive = true,
                                            .is_guest = worker->guest,
                                            .worker = worker,
                                            .pool = world_pool_number(worker->pool),
                                            .number = worker->number};
    const char *launcher = worker->pool->settings.launcher;
    world->processes[at].launcher =
        launcher ? launchers[strcmp(launcher, launchers[0]) != 0] : NULL;
    world->processes[at].is_pending = launcher;
    world->processes[at].owner = launcher ? worker->tenant->uid : 0;
    return &world->processes[at];
}

static void start(void *world, const struct job *job)
{
    struct process *process = job->run->worker->host;
    check_start(world, job);
    process->job = job->id;
    process->attempt = job_attempts_ended(job) + 1;
    process->slot = job->run->slot;
    buffer_append(&process->units, job->run->units.data, job->run->units.size);
}

static bool offer(void *world, const struct worker *worker, const struct job *job)
{
    struct process *process = worker->host;
    REQUIRE((struct world *)world, !process->offer && !job->pool->record.paused);
    process->offer = job;
    return true;
}

static bool recall(void *world, const struct worker *worker)
{
    struct process *process = worker->host;
    if (!process->has_taken_offer)
        process->offer = NULL;
    return !process->has_taken_offer;
}

static void cancel(void *world, const struct job *job)
{
    ((struct process *)job->run->worker->host)->is_cancelled = true;
}

static void retire(void *world, struct worker *worker)
{
    struct process *process = worker->host;
    REQUIRE((struct world *)world, !process->job);
    process->is_alive = false;
}

static void ignore_job(void *world, const struct job *job)
{
}

static void ignore_pool(void *world, const struct pool *pool)
{
}

static const struct core_effects effects = {
    .mark = mark,
    .unmark = unmark,
    .drop_payload = free,
    .save = save,
    .finish = finish,
    .announce = ignore_job,
    .spawn = spawn,
    .start = start,
    .offer = offer,
    .recall = recall,
    .cancel = cancel,
    .retire = retire,
    .save_pool = ignore_pool,
    .tidy = tidy,
    .remove_pool = ignore_pool,
    .lost_report = "lost",
};

static void start_core(struct world *world)
{
    static const struct buffer gpus = {"0\0001\0002", 6}, none;
    world->core = core_new(&effects, world, 2, world->boot, world->fact_count + 1);
    world->core->is_shared = world->seed % 2;
    core_set_time(world->core, world->steady, world->wall);
    core_set_resources(
        world->core, (struct resource_definition[]){{"gpu", GPUS, &gpus}, {"cpu", CPUS, &none}}, 2);
}

void world_open(struct world *world, unsigned seed)
{
    *world = (struct world){.seed = seed,
                            .random = seed,
                            .steady = HOUR,
                            .wall = 20000 * DAY,
                            .boot = 1,
                            .oldest_unfinished = 1};
    start_core(world);
    user_create_pools(world);
    core_recovered(world->core);
}

static void end_fact(struct world *world, struct fact *fact, enum job_state state)
{
    REQUIRE(world, !fact->has_ended);
    fact->has_ended = true;
    fact->row.state = state;
    buffer_free(&fact->row.plan);
    world->lost += state == JOB_LOST;
    world->woken += fact->waiters;
    while (world->oldest_unfinished <= world->fact_count &&
           world->facts[world->oldest_unfinished].has_ended)
        world->oldest_unfinished++;
}

static void put_on_disk(struct world *world, struct write *write, bool disk_is_full)
{
    if (write->kind == WRITE_TIDY)
        return;
    struct fact *fact = &world->facts[write->id];
    if (write->kind == WRITE_INSERT)
        fact->is_stored = !disk_is_full;
    if (write->kind == WRITE_INSERT || write->kind == WRITE_SAVE) {
        buffer_free(&fact->row.plan);
        fact->row = write->row;
    } else if (write->kind == WRITE_MARK || write->kind == WRITE_UNMARK) {
        fact->row.marked_in = write->kind == WRITE_MARK ? world->boot : 0;
    } else if (write->kind == WRITE_FINISH) {
        end_fact(world, fact, write->row.state);
    }
}

static void tell_core(struct world *world, const struct write *write)
{
    if (write->kind == WRITE_MARK && world->facts[write->id].is_stored) {
        void *payload = xmalloc(1);
        if (!core_job_marked(world->core, write->id, write->serial, payload))
            free(payload);
    } else if (write->kind == WRITE_INSERT) {
        core_job_submitted(world->core, write->id, write->serial,
                           world->facts[write->id].is_stored);
    } else if (write->kind == WRITE_FINISH) {
        core_job_retire(world->core, write->id);
    } else if (write->kind == WRITE_TIDY) {
        world->terminations++;
        core_pool_tidied(world->core, core_pool(world->core, pool_names[write->row.pool]));
    }
}

void world_commit(struct world *world, bool disk_is_full)
{
    CLEANUP(buffer_free) struct buffer batch = world->writes;
    struct write *writes = (struct write *)batch.data;
    world->writes = (struct buffer){0};
    world->results.size = 0;
    for (size_t i = 0; i < batch.size / sizeof *writes; i++)
        put_on_disk(world, &writes[i], disk_is_full);
    for (size_t i = 0; i < batch.size / sizeof *writes; i++)
        tell_core(world, &writes[i]);
}

static void drop_order(struct process *process)
{
    process->job = 0;
    process->has_begun = process->is_cancelled = false;
    buffer_free(&process->units);
}

static void end_attempt(struct world *world, struct process *process, enum job_state state,
                        bool retiring)
{
    struct unstored_result result = {process->job, process->attempt, process->pool, state};
    buffer_append(&world->results, &result, sizeof result);
    drop_order(process);
    const struct job *taken = process->has_taken_offer ? process->offer : NULL;
    if (taken) {
        process->job = taken->id;
        process->attempt = job_attempts_ended(taken) + 1;
        process->offer = NULL;
        world->offers_taken++;
    }
    REQUIRE(world, core_attempt_ended(world->core, process->worker, result.job, result.attempt,
                                      state, "report", retiring && !taken));
    REQUIRE(world, !taken || process->worker->job == taken);
    process->has_taken_offer = false;
}

static void tell_place(struct world *world, struct process *process)
{
    core_worker_placed(
        world->core, process->worker,
        &(struct place){.node = "far", .ends = process->ends, .length = process->length});
}

static void come_up(struct world *world, struct process *process)
{
    process->is_pending = false;
    if (process->launcher == launchers[1]) {
        process->length =
            world_random(world, 20) ? MINUTE - SECOND : world_random(world, MINUTE) + 1;
        process->ends = world->steady + process->length;
    }
    tell_place(world, process);
}

void world_step_process(struct world *world, struct process *process)
{
    if (!process->is_alive)
        return;
    if (process->worker->unsettled) {
        core_worker_adopted(world->core, process->worker);
    } else if (process->is_pending) {
        if (world->spawning_fails)
            world_kill_process(world, process);
        else if (!world_random(world, 4))
            come_up(world, process);
    } else if (process->job && !process->has_begun) {
        struct fact *fact = &world->facts[process->job];
        REQUIRE(world, process->attempt > fact->last_attempt_begun);
        REQUIRE(world, fact->is_stored && !fact->has_ended && fact->row.marked_in == world->boot);
        fact->last_attempt_begun = process->attempt;
        process->has_begun = true;
        world->begun++;
        world->begun_remotely += process->launcher != NULL;
    } else if (process->offer && !process->has_taken_offer && world_random(world, 4)) {
        REQUIRE(world,
                !process->offer->pool->record.paused && process->offer->phase == PHASE_QUEUED);
        process->has_taken_offer = true;
    } else if (process->job) {
        end_attempt(world, process,
                    process->is_cancelled    ? JOB_CANCELLED
                    : world_random(world, 8) ? JOB_SUCCEEDED
                                             : JOB_FAILED,
                    !world_random(world, 100));
    }
}

void world_kill_process(struct world *world, struct process *process)
{
    if (!process->is_alive || process->worker->unsettled)
        return;
    if (process->has_begun) {
        end_attempt(world, process, JOB_LOST, true);
        return;
    }
    drop_order(process);
    process->is_alive = false;
    core_worker_gone(world->core, process->worker, "killed");
}

void world_pass_time(struct world *world, int64_t duration)
{
    world->steady += duration;
    world->wall += duration;
    core_set_time(world->core, world->steady, world->wall);
    core_run_timers(world->core);
}

static void drop_writes(struct world *world)
{
    struct write *writes = (struct write *)world->writes.data;
    for (size_t i = 0; i < world->writes.size / sizeof *writes; i++)
        buffer_free(&writes[i].row.plan);
    buffer_free(&world->writes);
}

static void restore_jobs(struct world *world)
{
    for (int64_t id = world->oldest_unfinished; id <= world->fact_count; id++) {
        struct fact *fact = &world->facts[id];
        struct job_plan plan = {0};
        if (!fact->has_ended && !fact->is_stored)
            end_fact(world, fact, JOB_DISCARDED);
        if (fact->has_ended)
            continue;
        REQUIRE(world,
                fields_unpack(&job_plan_table, fact->row.plan.data, fact->row.plan.size, &plan));
        struct job *job = core_job_restore(
            world->core, core_pool(world->core, pool_names[fact->row.pool]), id, world_owner(id),
            fact->row.priority, fact->row.plan.size ? &plan : NULL, fact->row.marked_in);
        for (int i = 0; i < MOST_PARENTS && fact->parents[i] && !fact->row.marked_in; i++)
            core_job_depend(world->core, job, fact->parents[i], fact->on_any_end,
                            world->facts[fact->parents[i]].row.state);
        buffer_free(&plan.need);
    }
    core_place_restored(world->core);
}

static void replay_journals(struct world *world)
{
    static const struct buffer no_units;
    const struct unstored_result *results = (struct unstored_result *)world->results.data;
    for (size_t i = 0; i < world->results.size / sizeof *results; i++) {
        struct worker *worker = core_worker_found(
            world->core, core_pool(world->core, pool_names[results[i].pool]), 0, false, NULL);
        core_worker_began(world->core, worker, results[i].job, results[i].attempt, MOST_PROCESSES,
                          &no_units, world->wall);
        core_attempt_ended(world->core, worker, results[i].job, results[i].attempt,
                           results[i].state, "report", false);
        core_worker_gone(world->core, worker, NULL);
    }
    for (struct process *process = world->processes;
         process < world->processes + world->process_count; process++) {
        if (!process->is_alive)
            continue;
        process->worker =
            core_worker_found(world->core, core_pool(world->core, pool_names[process->pool]),
                              process->number, process->is_guest, process);
        core_worker_launched_by(world->core, process->worker, process->launcher, process->owner);
        if (process->launcher)
            tell_place(world, process);
        core_worker_began(world->core, process->worker, process->job, process->attempt,
                          process->slot, &process->units, world->wall);
        REQUIRE(world, process->worker->job);
    }
}

void world_crash(struct world *world, bool power_cut)
{
    world->crashes++;
    drop_writes(world);
    core_free(world->core);
    for (int i = 0; i < world->process_count; i++) {
        world->processes[i].offer = NULL;
        world->processes[i].has_taken_offer = false;
        world->processes[i].is_alive &= world->processes[i].has_begun && !power_cut;
        if (!world->processes[i].is_alive)
            drop_order(&world->processes[i]);
    }
    world->boot += power_cut;
    if (power_cut)
        world->results.size = 0;
    start_core(world);
    user_create_pools(world);
    restore_jobs(world);
    replay_journals(world);
    core_recovered(world->core);
}

void world_close(struct world *world)
{
    drop_writes(world);
    core_free(world->core);
    buffer_free(&world->results);
    free(world->facts);
}
