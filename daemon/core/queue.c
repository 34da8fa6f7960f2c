/* A pool's queue: a lane for each user and set of needs, in it a level for each priority, in that
 * first come, first served. */
#include "internal.h"

#include <sys/param.h>

static int by_urgency(const struct level *a, const struct level *b)
{
    return (a->priority < b->priority) - (a->priority > b->priority);
}

RB_GENERATE_INTERNAL(level_tree, level, node, by_urgency, __attribute__((unused)) static) // NOLINT

static int by_kind(const struct lane *a, const struct lane *b)
{
    if (a->user != b->user)
        return a->user - b->user;
    if (a->guest != b->guest)
        return a->guest - b->guest;
    if (a->own_need != b->own_need)
        return a->own_need - b->own_need;
    if (a->need.size != b->need.size)
        return a->need.size < b->need.size ? -1 : 1;
    return a->need.size ? memcmp(a->need.data, b->need.data, a->need.size) : 0;
}

RB_GENERATE_INTERNAL(lane_tree, lane, node, by_kind, __attribute__((unused)) static) // NOLINT

/* Its `need` is borrowed. */
static struct lane kind_of(const struct job *job)
{
    bool own_need = job->extra && GIVEN(job_plan(job), PLAN_NEED);
    return (struct lane){.need = own_need ? job_plan(job)->need : (struct buffer){0},
                         .user = job->user,
                         .own_need = own_need,
                         .guest = job->guest};
}

static struct lane *find_lane(const struct job *job)
{
    struct lane kind = kind_of(job);
    return RB_FIND(lane_tree, &job->pool->lanes_by_kind, &kind);
}

static struct level *find_level(struct lane *lane, int32_t priority)
{
    struct level key = {.priority = priority};
    return RB_FIND(level_tree, &lane->levels, &key);
}

static struct lane *add_lane(const struct job *job)
{
    struct lane kind = kind_of(job), *lane = xmalloc(sizeof *lane);
    *lane = kind;
    lane->need = (struct buffer){0};
    if (kind.need.size)
        buffer_append(&lane->need, kind.need.data, kind.need.size);
    RB_INSERT(lane_tree, &job->pool->lanes_by_kind, lane);
    LIST_INSERT_HEAD(&job->pool->lanes, lane, link);
    return lane;
}

void queue_add(struct job *job, bool in_front)
{
    struct lane *lane = find_lane(job);
    if (!lane)
        lane = add_lane(job);
    struct level *level = find_level(lane, job->priority);
    if (!level) {
        level = xmalloc(sizeof *level);
        *level = (struct level){.lane = lane, .priority = job->priority};
        TAILQ_INIT(&level->jobs);
        RB_INSERT(level_tree, &lane->levels, level);
    }
    if (in_front)
        TAILQ_INSERT_HEAD(&level->jobs, job, link);
    else
        TAILQ_INSERT_TAIL(&level->jobs, job, link);
    job->pool->queued += !job->guest;
    job->pool->shares[job->user].queued += !job->guest;
}

static void drop_level(struct pool *pool, struct level *level)
{
    struct lane *lane = level->lane;
    RB_REMOVE(level_tree, &lane->levels, level);
    free(level);
    if (RB_EMPTY(&lane->levels)) {
        RB_REMOVE(lane_tree, &pool->lanes_by_kind, lane);
        LIST_REMOVE(lane, link);
        buffer_free(&lane->need);
        free(lane);
    }
}

void queue_remove(struct job *job)
{
    struct level *level = find_level(find_lane(job), job->priority);
    TAILQ_REMOVE(&level->jobs, job, link);
    job->pool->queued -= !job->guest;
    job->pool->shares[job->user].queued -= !job->guest;
    if (TAILQ_EMPTY(&level->jobs))
        drop_level(job->pool, level);
}

void queue_free(struct pool *pool)
{
    while (!LIST_EMPTY(&pool->lanes))
        drop_level(
            pool,
            RB_ROOT(&LIST_FIRST(&pool->lanes)
                         ->levels)); // NOLINT(clang-analyzer-unix.Malloc): it unlinks what it frees
}

struct job *lane_first(const struct lane *lane)
{
    return TAILQ_FIRST(&RB_MIN(level_tree, (struct level_tree *)&lane->levels)->jobs);
}

struct job *queue_next(const struct job *job)
{
    if (TAILQ_NEXT(job, link))
        return TAILQ_NEXT(job, link);
    struct level *lower = RB_NEXT(level_tree, NULL, find_level(find_lane(job), job->priority));
    return lower ? TAILQ_FIRST(&lower->jobs) : NULL;
}

struct job *queue_least_urgent(const struct pool *pool, uint16_t user)
{
    struct job *least = NULL;
    struct lane *lane;
    LIST_FOREACH(lane, &pool->lanes, link) {
        struct job *job = TAILQ_FIRST(&RB_MAX(level_tree, &lane->levels)->jobs);
        if (!lane->guest && lane->user == user &&
            (!least || job->priority < least->priority ||
             (job->priority == least->priority && job->id < least->id)))
            least = job;
    }
    return least;
}

static int64_t own_ahead_of(const struct job *job, int64_t most)
{
    const struct lane *own = find_lane(job), *lane;
    int64_t ahead = 0;
    LIST_FOREACH(lane, &job->pool->lanes, link) {
        for (const struct job *other = lane->guest || lane->user != job->user ? NULL
                                                                              : lane_first(lane);
             other && ahead < most; other = queue_next(other)) {
            if (lane == own ? other == job : !job_ranks_before(other, job))
                break;
            ahead++;
        }
    }
    return ahead;
}

/* Each other user gets a turn for each of the owner's, and may have the first. */
int64_t queue_ahead_of(const struct job *job, int64_t most)
{
    int64_t own = own_ahead_of(job, most), ahead = own;
    for (size_t user = 0; user < job->pool->share_count; user++) {
        struct job theirs = {.pool = job->pool, .user = (uint16_t)user};
        if (user != job->user)
            ahead += MIN(job->pool->shares[user].queued, own + job_ranks_before(&theirs, job));
    }
    return MIN(ahead, most);
}

size_t core_pool_next_queued(const struct pool *pool, struct job **jobs, size_t most)
{
    size_t lanes = 0, count = 0;
    const struct lane *lane;
    LIST_FOREACH(lane, &pool->lanes, link)
        lanes++;
    struct job **heads = xcalloc(lanes, sizeof(struct job *));
    lanes = 0;
    LIST_FOREACH(lane, &pool->lanes, link)
        heads[lanes++] = lane_first(lane);
    AUTO_FREE int64_t *turns = xcalloc(pool->share_count, sizeof *turns);
    while (count < most && lanes) {
        size_t best = 0;
        for (size_t i = 1; i < lanes; i++) {
            int64_t lead = turns[heads[i]->user] - turns[heads[best]->user];
            if (lead ? lead < 0 : job_ranks_before(heads[i], heads[best]))
                best = i;
        }
        turns[heads[best]->user]++;
        jobs[count++] = heads[best];
        heads[best] = queue_next(heads[best]);
        if (!heads[best])
            heads[best] = heads[--lanes];
    }
    free(heads);
    return count;
}
