#include "access.h"

#include "methods.h"

#include <ctype.h>
#include <inttypes.h>
#include <pwd.h>

/* Each of these checks the owner of every job that it touches. */
static const struct method *const open_methods[] = {
    &method_job_submit,   &method_job_submit_many,  &method_job_retry,   &method_job_get,
    &method_job_await,    &method_job_watch,        &method_job_take,    &method_job_select,
    &method_job_list,     &method_job_overview,     &method_job_output,  &method_job_input,
    &method_job_cancel,   &method_job_hold,         &method_job_release, &method_job_suspend,
    &method_job_resume,   &method_job_signal,       &method_job_set,     &method_job_clean,
    &method_pool_get,     &method_pool_list,        &method_pool_await,  &method_daemon_info,
    &method_client_hello, &method_events_subscribe,
};

bool access_check_method(const struct call *call, struct failure *failure)
{
    if (call->connection->peer.is_admin)
        return true;
    for (size_t i = 0; i < COUNT_OF(open_methods); i++)
        if (open_methods[i] == call->method)
            return true;
    if (call->method == &method_pool_create)
        return fail(failure, FAILURE_DENIED,
                    "only root makes pools on the shared daemon; choose one of "
                    "'tpctl --system pool list' with -p");
    return fail(failure, FAILURE_DENIED, "only root may call %s on the shared daemon",
                call->method->name);
}

bool access_owns(const struct call *call, uid_t owner)
{
    return call->connection->peer.is_admin || call->connection->peer.uid == owner;
}

bool fail_foreign_job(struct failure *failure, int64_t job)
{
    return fail(failure, FAILURE_DENIED, "job %" PRId64 " belongs to another user", job);
}

bool access_check_owner(const struct call *call, int64_t job, uid_t owner, struct failure *failure)
{
    return access_owns(call, owner) || fail_foreign_job(failure, job);
}

bool access_check_unfinished(const struct call *call, int64_t job, struct failure *failure)
{
    const struct job *live = core_job(call->core, job);
    return !live || access_check_owner(call, job, job_owner(call->core, live), failure);
}

bool access_find_user(const char *text, uid_t *uid, struct failure *failure)
{
    *uid = ANY_USER;
    if (strcmp(text, "all") == 0)
        return true;
    char *end;
    unsigned long long number = strtoull(text, &end, 10);
    bool is_number = isdigit((unsigned char)*text) && !*end && number < ANY_USER;
    const struct passwd *account = is_number ? NULL : getpwnam(text);
    *uid = account ? account->pw_uid : (uid_t)number;
    return is_number || account ||
           fail(failure, FAILURE_INVALID, "user: there is no user '%.80s'", text);
}

/* For a job and for an event about one. */
static bool shows_a_place(const char *key)
{
    static const char *const keys[] = {"id",        "uid",     "state", "pool", "worker", "units",
                                       "submitted", "started", "ended", "time", "type"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (strcmp(keys[i], key) == 0)
            return true;
    return false;
}

void access_trim_job(const struct call *call, uid_t owner, json_t *job)
{
    if (access_owns(call, owner))
        return;
    const char *key;
    json_t *value;
    void *next;
    json_object_foreach_safe(job, next, key, value) {
        if (!shows_a_place(key))
            json_object_del(job, key);
    }
    json_object_set_new(job, "foreign", json_true());
}

/* A hook's text may hold a secret, such as a web hook's address. */
void access_trim_pool(const struct call *call, json_t *pool)
{
    for (size_t row = 0; !call->connection->peer.is_admin && row < pool_settings_table.count;
         row++) {
        const char *name = pool_settings_table.fields[row].name;
        if (pool_settings_table.fields[row].type == FIELD_TEXT &&
            strncmp(name, "on_", strlen("on_")) == 0 && strcmp(name, "on_full") != 0)
            json_object_del(pool, name);
    }
}
