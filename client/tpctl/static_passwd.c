/* Accounts may come from LDAP and the like, through modules that a static program cannot safely
 * load. So in a static tpctl this takes the place of the C library's function. */
#include "xalloc.h"

#include <pwd.h>
#include <stdio.h>

struct passwd *getpwuid(uid_t uid)
{
    AUTO_FREE char *command = xasprintf("command -p getent passwd %u", uid);
    FILE *answer = popen(command, "re"); // NOLINT(cert-env33-c): only a number goes into it
    if (!answer)
        return NULL;
    AUTO_FREE char *line = NULL;
    ssize_t length = getline(&line, &(size_t){0}, answer);
    pclose(answer);
    /* fgetpwent needs a stream that can seek. */
    FILE *entry = length > 0 ? fmemopen(line, (size_t)length, "r") : NULL;
    if (!entry)
        return NULL;
    struct passwd *account = fgetpwent(entry);
    fclose(entry);
    return account;
}
