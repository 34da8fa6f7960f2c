#include "instance.h"

#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

const char *instance_home(void)
{
    const char *home = getenv("HOME");
    if (home && *home)
        return home;
    const struct passwd *account = getpwuid(geteuid());
    return account ? account->pw_dir : NULL;
}

bool instance_directory(char path[PATH_MAX], struct failure *failure)
{
    const char *base = getenv("TPOOL_DIR"), *rest = "";
    if (!base || !*base) {
        base = getenv("XDG_STATE_HOME");
        rest = "/tpool";
        /* The XDG specification has relative paths ignored. */
        if (!base || *base != '/') {
            base = instance_home();
            rest = "/.local/state/tpool";
        }
    }
    if (!base)
        return fail(failure, FAILURE_INVALID, "there is no home folder; set TPOOL_DIR");
    return snprintf(path, PATH_MAX, "%s%s", base, rest) < PATH_MAX ||
           fail(failure, FAILURE_INVALID, "the path of the instance folder is too long");
}

const char *instance_system_socket(void)
{
    const char *path = getenv("TPOOL_SYSTEM_SOCKET");
    return path && *path ? path : "/run/tpool/socket";
}

bool instance_socket_address(int folder, const char *name, struct sockaddr_un *address)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    int length =
        snprintf(address->sun_path, sizeof address->sun_path, "/proc/self/fd/%d/%s", folder, name);
    return (size_t)length < sizeof address->sun_path;
}
