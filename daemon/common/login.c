#include "login.h"

#include "instance.h"
#include "strlist.h"

#include <pwd.h>
#include <unistd.h>

void login_add_env(struct buffer *env)
{
    strlist_addf(env, "PATH=%s",
                 geteuid() == 0 ? "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
                                : "/usr/local/bin:/usr/bin:/bin");
    const char *home = instance_home();
    strlist_addf(env, "HOME=%s", home ? home : "/");
    const struct passwd *account = getpwuid(geteuid());
    if (account)
        strlist_addf(env, "USER=%s", account->pw_name);
}
