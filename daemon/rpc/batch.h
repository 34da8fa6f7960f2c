/* Jobs on their way in: checked and packed, and not yet admitted. */
#pragma once

#include "server.h"

struct batch_entry {
    struct new_job job; /* a dependency's parent is an id, or -1 less an index in the batch */
    struct job_plan *plan;
    struct buffer *parent_names;   /* NULL, or strlists for `after` and `after_any` */
    enum job_state *parent_states; /* as stored, one for each dependency */
    int64_t existing;              /* like a parent: the job that has its key already */
    enum job_state existing_state;
    int64_t evicted;
};

struct batch {
    struct batch_entry *entries;
    size_t count, capacity, bytes;
    struct usage *usage; /* what `bytes` also count against, or NULL */
    bool needs_lookup;
};

static inline int64_t batch_reference(size_t index)
{
    return -1 - (int64_t)index;
}

/* The id that a parent or `existing` stands for, once the batch is admitted. */
int64_t batch_resolve(const struct batch *batch, int64_t reference);

struct batch *batch_new(const struct peer *peer);
void batch_free(struct batch *batch);
/* Takes the spec's environment, or else makes that of the peer's login. */
struct environment *batch_environment(struct job_spec *spec, const struct peer *peer);
void batch_default_cwd(struct job_spec *spec, const struct peer *peer);
/* The job is that of the environment's owner. Changes the spec. NULL where it is refused. */
struct batch_entry *batch_add(struct batch *batch, const struct core *core, struct job_spec *spec,
                              struct environment *environment, struct failure *failure);
void batch_add_dependency(struct new_job *job, int64_t parent, bool on_any_end);
/* Fails past the limit. */
bool batch_count_bytes(struct batch *batch, size_t bytes, struct failure *failure);
/* Resolves names and repeated keys, and refuses cycles. `*culprit` is the index of the job at
 * fault. */
bool batch_link(struct batch *batch, long *culprit, struct failure *failure);
