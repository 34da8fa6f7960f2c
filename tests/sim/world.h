/* A made-up world around the real core: a disk that commits late, workers that take their time, and
 * crashes. It keeps its own account of every job, against which the core is checked. */
#pragma once

#include "core.h"

#include <check.h>
/* libcheck has a deprecated macro of this name. */
#undef fail

enum {
    POOLS = 4,
    GPUS = 3,
    CPUS = 6,
    MOST_PROCESSES = 512,
    MOST_PARENTS = 3,
};

/* ck_assert writes to a pipe each time that it passes, which a million events cannot afford. */
#define REQUIRE(world, condition)                                                                  \
    do {                                                                                           \
        if (!(condition))                                                                          \
            ck_abort_msg("seed %u, event %ld: %s", (world)->seed, (world)->events, #condition);    \
    } while (0)

/* A job as the disk has it. */
struct row {
    int pool;
    int32_t priority;
    struct buffer plan;
    int64_t marked_in;
    enum job_state state;
};

struct fact {
    struct row row;
    bool is_stored, has_ended;
    int64_t parents[MOST_PARENTS];
    bool on_any_end;
    int64_t not_before; /* steady */
    int64_t last_attempt_begun;
    int waiters;
};

struct process {
    bool is_alive, is_guest, is_retired;
    struct worker *worker;
    int pool;
    int64_t number;
    int64_t job, attempt, slot; /* the order that it has */
    struct buffer units;
    bool has_begun, is_cancelled;
    const struct job *offer;
    bool has_taken_offer; /* its job is over, but the core has yet to hear */
    const char *launcher; /* one of `launchers`, or NULL */
    bool is_pending;
    uid_t owner;          /* whom its launcher runs as */
    int64_t ends, length; /* of its allocation */
};

struct write {
    enum {
        WRITE_INSERT,
        WRITE_MARK,
        WRITE_UNMARK,
        WRITE_SAVE,
        WRITE_FINISH,
        WRITE_TIDY,
    } kind;
    int64_t id, serial; /* for an insert, `serial` is the job that it displaced */
    struct row row;
};

/* A result that its worker's journal has and the disk has not. */
struct unstored_result {
    int64_t job, attempt;
    int pool;
    enum job_state state;
};

struct world {
    unsigned seed;
    uint64_t random;
    long events;
    int64_t steady, wall, boot;
    struct core *core;
    struct fact *facts; /* by id */
    int64_t fact_count, oldest_unfinished;
    struct process processes[MOST_PROCESSES];
    int process_count;
    struct buffer writes, results; /* of struct write, and of struct unstored_result */
    bool spawning_fails;
    bool is_brisk; /* nearly all jobs are plain, alike and short, so that workers get offers */
    long offers_taken, waiting, woken, begun, lost, crashes, terminations, begun_remotely;
};

extern const char *const pool_names[POOLS];
extern const char *const launchers[2];

int64_t world_random(struct world *world, int64_t bound);
void world_open(struct world *world, unsigned seed);
void world_close(struct world *world);
int world_pool_number(const struct pool *pool);
void world_insert(struct world *world, const struct job *job, const struct fact *fact);
void world_commit(struct world *world, bool disk_is_full);
void world_step_process(struct world *world, struct process *process);
void world_kill_process(struct world *world, struct process *process);
void world_pass_time(struct world *world, int64_t duration);
void world_crash(struct world *world, bool power_cut);

/* users.c */
void user_submit(struct world *world);
void user_submit_spec(struct world *world, struct pool *pool, const struct job_spec *spec);
void user_change_job(struct world *world);
void user_change_pool(struct world *world);
void user_create_pools(struct world *world);
/* Lifts whatever could keep a job from ending. */
void user_let_everything_end(struct world *world);

/* invariants.c */
void check_start(struct world *world, const struct job *job);
void check_world(struct world *world);

/* Stretches in which one user is alone, and stretches in which three are mixed. */
static inline uid_t world_owner(int64_t job)
{
    return job / 1000 % 2 ? (uid_t)(1000 + job % 7 % 3) : 1000;
}
