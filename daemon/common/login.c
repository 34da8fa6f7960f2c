#include "login.h"

#include "instance.h"
#include "strlist.h"

#include <pwd.h>
#include <unistd.h>

const char *login_home(uid_t uid)
{
    const struct passwd *account = uid == geteuid() ? NULL : getpwuid(uid);
    const char *home = uid == geteuid() ? instance_home() : account ? account->pw_dir : NULL;
    return home && *home == '/' ? home : "/";
}

void login_add_env(struct buffer *env, uid_t uid)
{
    strlist_addf(env, "PATH=%s",
                 uid == 0 ? "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
                          : "/usr/local/bin:/usr/bin:/bin");
    strlist_addf(env, "HOME=%s", login_home(uid));
    const struct passwd *account = getpwuid(uid);
    if (account)
        strlist_addf(env, "USER=%s", account->pw_name);
}
