#include "environment.h"

#include "remote.h"
#include "strlist.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#define PREFIX "TPOOL_"

/* "gpu=0,1" names units; "cpu#4" only counts them, and sets nothing. */
static void add_units(struct buffer *overrides, const char *units)
{
    const char *equals = strchr(units, '=');
    if (!equals)
        return;
    size_t start = overrides->size + strlen(PREFIX);
    strlist_addf(overrides, PREFIX "%s", units);
    for (char *letter = overrides->data + start; *letter != '='; letter++)
        *letter = isalnum((unsigned char)*letter) ? (char)toupper((unsigned char)*letter) : '_';
    if (strncmp(units, "gpu=", strlen("gpu=")) == 0)
        strlist_addf(overrides, "CUDA_VISIBLE_DEVICES%s", equals);
}

char *environment_mark(const struct worker *worker, const struct job *job)
{
    return xasprintf(PREFIX "JOB_MARK=%s:%" PRId64 ":%" PRId64, worker->recorder.header.instance_id,
                     job->order.job, job->order.attempt);
}

void environment_add_job(struct buffer *overrides, const struct worker *worker,
                         const struct job *job, bool with_set_env)
{
    const struct link_order *order = &job->order;
    AUTO_FREE char *mark = environment_mark(worker, job);
    buffer_append(overrides, order->pool_env.data, order->pool_env.size);
    if (with_set_env)
        buffer_append(overrides, job->spec.set_env.data, job->spec.set_env.size);
    STRLIST_FOREACH(units, &order->units)
        add_units(overrides, units);
    if (worker->remote)
        buffer_append(overrides, worker->remote->granted.data, worker->remote->granted.size);
    strlist_addf(overrides, PREFIX "JOB_ID=%" PRId64, order->job);
    strlist_addf(overrides, PREFIX "POOL=%s", worker->recorder.header.pool);
    strlist_addf(overrides, PREFIX "WORKER=%s", worker->name);
    strlist_addf(overrides, PREFIX "SLOT=%" PRId64, order->slot);
    strlist_addf(overrides, PREFIX "ATTEMPT=%" PRId64, order->attempt);
    const struct journal_header *header = &worker->recorder.header;
    strlist_addf(overrides, PREFIX "SOCKET=%s", header->system_socket ? header->system_socket : "");
    if (!header->system_socket)
        strlist_addf(overrides, PREFIX "DIR=%s", header->directory);
    strlist_add(overrides, mark);
}

static int compare_names(const char *a, const char *b)
{
    for (; *a == *b && *a && *a != '='; a++)
        b++;
    return (*a == '=' ? 0 : *a) - (*b == '=' ? 0 : *b);
}

/* Variables of one name stay in the order of their list. */
static int compare_variables(const void *left, const void *right)
{
    const char *a = *(char *const *)left, *b = *(char *const *)right;
    int order = compare_names(a, b);
    return order ? order : (a > b) - (a < b);
}

static int compare_to_variable(const void *name, const void *variable)
{
    return compare_names(name, *(char *const *)variable);
}

/* An empty one stands in for the submitter's, which would lead a tpctl inside the job astray. */
static bool is_withheld(const char *variable)
{
    return strcmp(variable, PREFIX "SOCKET=") == 0;
}

char **environment_merge(const struct buffer *base, const struct buffer *overrides)
{
    AUTO_FREE char **sorted = strlist_vector(overrides);
    size_t count = strlist_count(overrides), kept = 0;
    qsort(sorted, count, sizeof *sorted, compare_variables);
    char **merged = xcalloc(strlist_count(base) + count + 1, sizeof *merged);
    STRLIST_FOREACH(variable, base)
        if (!bsearch(variable, sorted, count, sizeof *sorted, compare_to_variable))
            merged[kept++] = (char *)variable;
    for (size_t i = 0; i < count; i++)
        if (!is_withheld(sorted[i]) && (i + 1 == count || compare_names(sorted[i], sorted[i + 1])))
            merged[kept++] = sorted[i];
    return merged;
}
