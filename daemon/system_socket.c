#include "system_socket.h"

#include "instance.h"
#include "quantity.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

static bool find_group(const char *name, gid_t *gid, struct failure *failure)
{
    const struct group *group = getgrnam(name);
    int64_t number = group ? (int64_t)group->gr_gid : -1;
    if (!group && (!integer_parse(name, &number, failure) || number < 0 || number >= (gid_t)-1))
        return fail(failure, FAILURE_INVALID,
                    "there is no group '%s'; make it, or name another with --group", name);
    *gid = (gid_t)number;
    return true;
}

static int open_folder(const char *path)
{
    AUTO_FREE char *folder = xmemdup(path, (size_t)(basename(path) - path));
    if (mkdir(folder, 0755) == 0 ? chmod(folder, 0755) != 0 : errno != EEXIST)
        return -1;
    return open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

/* It gets its name last, when its mode is right. */
static bool listen_in(int folder, const char *name, gid_t gid, int listener)
{
    AUTO_FREE char *fresh = xasprintf("%s.new", name);
    struct sockaddr_un address;
    unlinkat(folder, fresh, 0);
    errno = ENAMETOOLONG;
    return instance_socket_address(folder, fresh, &address) &&
           bind(listener, (struct sockaddr *)&address, sizeof address) == 0 &&
           fchownat(folder, fresh, 0, gid, AT_SYMLINK_NOFOLLOW) == 0 &&
           fchmodat(folder, fresh, 0660, AT_SYMLINK_NOFOLLOW) == 0 &&
           listen(listener, SOMAXCONN) == 0 && renameat(folder, fresh, folder, name) == 0;
}

int system_socket_listen(const char *path, const char *group, struct failure *failure)
{
    gid_t gid = 0;
    if (!find_group(group, &gid, failure))
        return -1;
    int folder = open_folder(path);
    int listener = folder < 0 ? -1 : socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    bool listens = (listener >= 0 && listen_in(folder, basename(path), gid, listener)) ||
                   fail_errno(failure, "cannot listen on %s", path);
    if (folder >= 0)
        close(folder);
    if (!listens && listener >= 0)
        close(listener);
    return listens ? listener : -1;
}
