/* What an ordinary user of a shared daemon may do and see. What is not allowed here is root's. */
#pragma once

#include "call.h"

bool access_check_method(const struct call *call, struct failure *failure);
/* Whether the caller may read all of a job with this owner, and change it. */
bool access_owns(const struct call *call, uid_t owner);
bool access_check_owner(const struct call *call, int64_t job, uid_t owner, struct failure *failure);
/* Passes a job that the core does not have; its record must then be checked. */
bool access_check_unfinished(const struct call *call, int64_t job, struct failure *failure);
bool fail_foreign_job(struct failure *failure, int64_t job);
/* Whose jobs a selector's `user` means: a name, a uid or "all". */
bool access_find_user(const char *text, uid_t *uid, struct failure *failure);

/* Each leaves only what the caller may see. */
void access_trim_job(const struct call *call, uid_t owner, json_t *job);
void access_trim_pool(const struct call *call, json_t *pool);
