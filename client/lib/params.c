#include "internal.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/single_threaded.h>
#include <sys/stat.h>
#include <unistd.h>

json_t *tpool_params(void)
{
    return json_object();
}

void tpool_params_free(json_t *params)
{
    json_decref(params);
}

bool tpool_set_text(json_t *params, const char *field, const char *text)
{
    return json_object_set_new(params, field, text_to_json(text)) == 0;
}

bool tpool_set_number(json_t *params, const char *field, double number)
{
    bool whole = number > -0x1p53 && number < 0x1p53 && number == (double)(json_int_t)number;
    return json_object_set_new(params, field,
                               whole ? json_integer((json_int_t)number) : json_real(number)) == 0;
}

bool tpool_set_flag(json_t *params, const char *field, bool flag)
{
    return json_object_set_new(params, field, json_boolean(flag)) == 0;
}

bool tpool_add_id(json_t *params, const char *field, int64_t id)
{
    if (!json_object_get(params, field))
        json_object_set_new(params, field, json_array());
    return json_array_append_new(json_object_get(params, field), json_integer(id)) == 0;
}

static json_t *list_of(const char *const *items)
{
    json_auto_t *list = json_array();
    for (; items && *items; items++)
        if (json_array_append_new(list, text_to_json(*items)) != 0)
            return NULL;
    return json_incref(list);
}

/* umask(2) cannot read without writing, which would race with other threads. /proc is slow. */
static bool read_umask(long *mask, struct failure *failure)
{
    if (__libc_single_threaded) {
        *mask = umask(077);
        umask((mode_t)*mask);
        return true;
    }
    static const char path[] = "/proc/self/status", label[] = "\nUmask:";
    char status[256] = "";
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail_errno(failure, "cannot read %s", path);
    const char *line = read(fd, status, sizeof status - 1) > 0 ? strstr(status, label) : NULL;
    close(fd);
    if (!line)
        return fail(failure, FAILURE_SYSTEM, "%s has no umask", path);
    *mask = strtol(line + strlen(label), NULL, 8);
    return true;
}

json_t *tpool_command(struct tpool *tpool, const char *const *argv, const char *cwd)
{
    struct failure failure = out_of_memory_failure;
    char *here = cwd ? NULL : getcwd(NULL, 0);
    json_t *job = NULL;
    long mask = 0;
    if (!cwd && !here)
        fail_errno(&failure, "cannot find the working directory");
    else if (read_umask(&mask, &failure))
        job = json_pack("{sosososi}", "argv", list_of(argv), "env",
                        list_of((const char *const *)environ), "cwd",
                        text_to_json(cwd ? cwd : here), "umask", (int)mask);
    free(here);
    if (!job)
        handle_set_error(tpool, &failure);
    return job;
}
