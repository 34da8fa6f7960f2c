#include "submission.h"

#include "bytes_json.h"
#include "field_json.h"
#include "job.h"
#include "report.h"
#include "selection.h"
#include "session.h"
#include "strlist.h"
#include "tpool_limits.h"

#include <fnmatch.h>
#include <string.h>

static void keep_unless_retried(json_t *job, void *ids)
{
    if (!get_integer(job, "retried_by"))
        id_set_add(ids, get_integer(job, "id"));
}

/* A retry has its original's name and stands in for it, or a mended failure would skip the job. */
static void drop_retried(const char *name, struct id_set *ids)
{
    id_set_free(ids);
    *ids = (struct id_set){0};
    selection_each(json_pack("{so}", "name", text_to_json(name)), keep_unless_retried, ids);
}

static void resolve_references(struct job_references *references, const char *flag)
{
    STRLIST_FOREACH(text, &references->names) {
        struct selector selector = {0};
        CLEANUP(id_set_free) struct id_set found = {0};
        if (!selection_parse(text, &selector)) {
            fields_free(&selector_table, &selector);
            selector = (struct selector){.name = xstrdup(text)};
            GIVE(&selector, SELECT_NAME);
        }
        selection_resolve(&selector, &found);
        if (selector.name && id_set_size(&found) <= LIMIT_DEPENDENCIES)
            drop_retried(selector.name, &found);
        fields_free(&selector_table, &selector);
        if (!found.count)
            die("%s: no job matches '%s'", flag, text);
        for (size_t i = 0; i < found.count; i++)
            id_set_append(&references->ids, found.ranges[i]);
    }
    buffer_free(&references->names);
    id_set_normalize(&references->ids);
    if (id_set_size(&references->ids) > LIMIT_DEPENDENCIES)
        die("%s: a job may have %d dependencies at most", flag, LIMIT_DEPENDENCIES);
}

/* The job's worker opens the file, and these names would mean something else there. */
static void check_stdin(const char *path)
{
    static const char *const own[] = {"*/-", "/dev/stdin", "/dev/fd/*", "/proc/self/*"};
    for (size_t i = 0; path && i < COUNT_OF(own); i++)
        if (fnmatch(own[i], path, 0) == 0)
            die("--stdin: a job cannot open '%s'; name a file, or pipe into 'tpctl run -i'", path);
}

json_t *submission_fields(struct job_spec *spec)
{
    check_stdin(spec->stdin_path);
    resolve_references(&spec->after, "--after");
    resolve_references(&spec->after_any, "--after-any");
    json_t *fields = tpool_command(session(), NULL, spec->cwd);
    if (!fields)
        session_die(tpool_error(session()));
    fields_to_json(&job_spec_table, spec, 0, fields);
    json_object_del(fields, "argv");
    return fields;
}

void submission_take_command(struct invocation *call)
{
    struct buffer *argv = &call->spec.argv;
    if (call->command.shell_text) {
        strlist_add(argv, "sh");
        strlist_add(argv, "-c");
        strlist_add(argv, call->command.shell_text);
        if (call->operand_count)
            die("-c takes the place of a command, so '%s' is one too many", call->operands[0]);
    } else if (!call->operand_count) {
        die("%s needs a command, or -c TEXT", call->verb->name);
    }
    /* As pueue takes them. The job would run too early, and then not find its program. */
    const char *program = call->operand_count ? call->operands[0] : "";
    if ((GIVEN(&call->spec, SPEC_AFTER) || GIVEN(&call->spec, SPEC_AFTER_ANY)) && *program &&
        !program[strspn(program, "0123456789")])
        die("'%s' would be the command; give several jobs as one word, as in --after 3,4", program);
    for (size_t i = 0; i < call->operand_count; i++)
        strlist_add(argv, call->operands[i]);
    struct failure failure;
    if (!job_spec_check(&call->spec, &failure))
        die("%s", failure.message);
}

struct tpool_future *submission_start(struct invocation *call)
{
    submission_take_command(call);
    json_t *job = submission_fields(&call->spec);
    json_object_set_new(job, "argv", strlist_to_json(&call->spec.argv));
    return session_start("job.submit", job);
}
