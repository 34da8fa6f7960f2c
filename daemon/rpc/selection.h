/* Finds the jobs that a selector means, a slice at a time, so that a million of them delay no one.
 */
#pragma once

#include "call.h"

/* The start of the struct of any method that takes a selection. */
struct selection {
    struct call call;
    struct selector selector;
    struct scanned_job *jobs; /* by rising id; `state` is as clients see it */
    size_t count;
    int64_t cursor; /* all up to this id have been looked at */
    bool is_complete;
    bool only_looks; /* so it may cover the jobs of others; set before it runs */

    size_t wanted; /* of a single slice, or 0 */
    size_t capacity, range, slice_jobs, scanned, next_named;
    struct id_set named;
    uid_t owner; /* whose jobs, or ANY_USER */
    bool pool_has_jobs;
    call_step *next;
};

#define SELECTION_RECORD RECORD(selection, selector, selector_table)

/* Ends the call where the selector is empty or names what does not exist. */
void selection_run(struct selection *self, call_step *next);
/* The next slice after `cursor`, or less of it where that has the `wanted` number of jobs. */
void selection_run_slice(struct selection *self, size_t wanted, call_step *next);
void selection_release(struct call *call);
/* Whether the jobs were named, and not found by a filter. */
bool selection_is_by_id(const struct selection *self);
