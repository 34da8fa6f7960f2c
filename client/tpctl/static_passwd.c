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
    struct passwd *account = fgetpwent(answer);
    pclose(answer);
    return account;
}
