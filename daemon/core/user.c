/* Users take turns: for a pool's workers, and for resources. Priorities order only one user's own
 * jobs. */
#include "internal.h"

#include "tpool_limits.h"

/* The user's place, else a vacant one, else `user_count`. */
static size_t find_place(const struct core *core, uid_t uid)
{
    size_t vacant = core->user_count;
    for (size_t place = core->user_count; place-- > 0;) {
        if (core->users[place].uid == uid)
            return place;
        if (!core->users[place].unfinished)
            vacant = place;
    }
    return vacant;
}

uint16_t user_place(struct core *core, uid_t uid)
{
    size_t place = find_place(core, uid);
    if (place == core->user_count)
        core->users = xreallocarray(core->users, ++core->user_count, sizeof *core->users);
    else if (core->users[place].uid == uid)
        return (uint16_t)place;
    core->users[place] = (struct user){.uid = uid};
    return (uint16_t)place;
}

static bool is_rationed(const struct core *core, uid_t uid)
{
    return core->is_shared && uid != 0;
}

bool core_check_count(const struct core *core, uid_t uid, int64_t count, struct failure *failure)
{
    size_t place = find_place(core, uid);
    int64_t own = place < core->user_count ? core->users[place].unfinished : 0;
    if (place >= LIMIT_USERS)
        return fail(failure, FAILURE_LIMIT, "%d users may have unfinished jobs at most",
                    LIMIT_USERS);
    if (is_rationed(core, uid) && own + count > SHARE_UNFINISHED_JOBS)
        return fail(failure, FAILURE_LIMIT, "one user may have %d unfinished jobs at most",
                    SHARE_UNFINISHED_JOBS);
    return core->jobs.count + count <= LIMIT_UNFINISHED_JOBS ||
           fail(failure, FAILURE_LIMIT, "there may be %d unfinished jobs at most",
                LIMIT_UNFINISHED_JOBS);
}

const struct share *share_find(const struct core *core, const struct pool *pool, uid_t uid)
{
    size_t place = find_place(core, uid);
    return place < pool->share_count ? &pool->shares[place] : NULL;
}

void share_open(const struct job *job)
{
    struct pool *pool = job->pool;
    if (job->user < pool->share_count)
        return;
    pool->shares = xreallocarray(pool->shares, job->user + 1U, sizeof *pool->shares);
    while (pool->share_count <= job->user)
        pool->shares[pool->share_count++] = (struct share){0};
}

bool user_may_start(const struct core *core, const struct job *job)
{
    const struct user *user = &core->users[job->user];
    return user->busy < SHARE_WORKERS || !is_rationed(core, user->uid);
}

void user_count_busy(struct core *core, const struct job *job, int change)
{
    if (!user_may_start(core, job))
        resources_touch_queues(core);
    core->users[job->user].busy += change;
    struct share *share = &job->pool->shares[job->user];
    share->busy += change;
    if (change > 0)
        share->turn = ++core->turns;
}

static bool is_more_urgent(const struct job *a, const struct job *b)
{
    return a->priority != b->priority ? a->priority > b->priority : a->id < b->id;
}

/* Whoever holds fewer workers goes first, so that long jobs win no more of a pool than short. */
bool job_ranks_before(const struct job *a, const struct job *b)
{
    if (a->user == b->user)
        return is_more_urgent(a, b);
    const struct share *ours = &a->pool->shares[a->user], *theirs = &a->pool->shares[b->user];
    if (ours->busy != theirs->busy)
        return ours->busy < theirs->busy;
    return ours->turn != theirs->turn ? ours->turn < theirs->turn : a->user < b->user;
}

/* One order for all pools and resources, or two jobs could each keep what the other needs. */
bool job_claims_before(const struct core *core, const struct job *a, const struct job *b)
{
    if (a->user == b->user)
        return is_more_urgent(a, b);
    int64_t ours = core->users[a->user].turn, theirs = core->users[b->user].turn;
    return ours != theirs ? ours < theirs : a->user < b->user;
}
