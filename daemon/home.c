#include "home.h"

#include "instance.h"
#include "layout.h"
#include "system_socket.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

static char *absolute(const char *path)
{
    AUTO_FREE char *here = *path == '/' ? NULL : getcwd(NULL, 0);
    return here ? xasprintf("%s/%s", here, path) : xstrdup(path);
}

bool home_choose_system(struct home *home, const char *group, struct failure *failure)
{
    home->system_socket = absolute(instance_system_socket());
    home->group = group ? group : "tpool";
    return geteuid() == 0 || fail(failure, FAILURE_INVALID,
                                  "--system runs jobs as their submitters, so it needs root");
}

static char *usual_config(const struct home *home)
{
    const char *directory = getenv("TPOOL_DIR"), *base = getenv("XDG_CONFIG_HOME");
    if (directory && *directory) {
        AUTO_FREE char *path = xasprintf("%s/tpoold.yaml", directory);
        return absolute(path);
    }
    if (home->system_socket)
        return xstrdup("/etc/tpool/tpoold.yaml");
    if (base && *base == '/')
        return xasprintf("%s/tpool/tpoold.yaml", base);
    return instance_home() ? xasprintf("%s/.config/tpool/tpoold.yaml", instance_home()) : NULL;
}

bool home_choose_config(struct home *home, const char *named, bool like_last_time,
                        struct failure *failure)
{
    const char *chosen = getenv("TPOOL_DIR");
    if (home->system_socket && !(chosen && *chosen))
        strcpy(home->directory, "/var/lib/tpool");
    else if (!instance_directory(home->directory, failure))
        return false;
    char last[PATH_MAX] = "";
    AUTO_FREE char *link = xasprintf("%s/" LAYOUT_CONFIG_LINK, home->directory);
    home->config = named ? absolute(named) : usual_config(home);
    home->config_is_optional = !named;
    if (!named && like_last_time && readlink(link, last, sizeof last - 1) > 0 &&
        (!home->config || strcmp(last, home->config) != 0)) {
        free(home->config);
        home->config = xstrdup(last);
        home->config_is_optional = false;
    }
    return true;
}

void home_remember_config(const struct home *home, bool was_read)
{
    static const char fresh[] = LAYOUT_CONFIG_LINK ".new";
    unlink(fresh);
    /* The one in the folder itself is found by the folder, wherever that is moved. */
    if (!was_read || (home->config_is_optional && getenv("TPOOL_DIR")))
        unlink(LAYOUT_CONFIG_LINK);
    else if (symlink(home->config, fresh) == 0)
        rename(fresh, LAYOUT_CONFIG_LINK);
}

static void sync_folder(const char *path)
{
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder >= 0) {
        fsync(folder);
        close(folder);
    }
}

/* Each new name is synced: jobs in a folder that a power cut takes away are not stored. */
static bool make_folders(char *path)
{
    for (char *end = path; *end;) {
        end = strchrnul(end + 1, '/');
        char kept = *end;
        *end = '\0';
        int error = mkdir(path, 0700) == 0 ? 0 : errno;
        AUTO_FREE char *parent = xasprintf("%s/..", path);
        *end = kept;
        if (!error)
            sync_folder(parent);
        errno = error;
        if (error && error != EEXIST)
            return false;
    }
    return true;
}

static bool make_private(const struct home *home, struct failure *failure)
{
    struct stat status;
    if (stat(".", &status) != 0)
        return fail_errno(failure, "%s", home->directory);
    if (status.st_uid != geteuid() || status.st_mode & S_ISVTX)
        return fail(failure, FAILURE_CONFLICT, "%s %s; set TPOOL_DIR to a folder of your own",
                    home->directory,
                    status.st_uid != geteuid() ? "belongs to another user"
                                               : "is shared by all users");
    return (status.st_mode & 0777) == 0700 || chmod(".", 0700) == 0 ||
           fail_errno(failure, "cannot make %s private", home->directory);
}

bool home_enter(struct home *home, struct failure *failure)
{
    umask(077);
    if (!make_folders(home->directory) || chdir(home->directory) != 0)
        return fail_errno(failure, "cannot use %s as the instance folder", home->directory);
    if (!getcwd(home->directory, sizeof home->directory))
        return fail_errno(failure, "cannot find the path of the instance folder");
    return make_private(home, failure) && home_lock(home, failure) &&
           home_make_subfolders(home, failure);
}

bool home_make_subfolders(const struct home *home, struct failure *failure)
{
    char names[][16] = {LAYOUT_WORKERS, LAYOUT_OUTPUT};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (!make_folders(names[i]))
            return fail_errno(failure, "cannot make %s/%s", home->directory, names[i]);
    return true;
}

/* What the lock file holds. Its lock is shared by all hosts that mount it, but a socket is not. */
struct holder {
    char boot_id[40], host[HOST_NAME_MAX + 1];
};

static bool is_held_elsewhere(int lock, const struct holder *own, struct holder *holder)
{
    *holder = (struct holder){0};
    return pread(lock, holder, sizeof *holder - 1, 0) == sizeof *holder - 1 &&
           memcmp(holder->boot_id, own->boot_id, sizeof own->boot_id) != 0;
}

static bool name_holder(const struct home *home, const struct holder *own, struct failure *failure)
{
    struct holder holder;
    /* One that has only just taken the lock may not have signed it yet. */
    for (int look = 0; look < 20 && is_held_elsewhere(home->lock, own, &holder); look++)
        usleep(10000);
    if (is_held_elsewhere(home->lock, own, &holder))
        return fail(failure, FAILURE_CONFLICT,
                    "%s is in use by a tpoold on the host '%s'. Use tpctl there, or set TPOOL_DIR "
                    "to a folder for this host",
                    home->directory, holder.host);
    return fail(failure, FAILURE_FULL, "another tpoold is already running on %s", home->directory);
}

bool home_lock(struct home *home, struct failure *failure)
{
    struct holder own = {0};
    gethostname(own.host, sizeof own.host);
    home->lock = open(INSTANCE_LOCK, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (home->lock >= 0 && !layout_boot_id(own.boot_id, failure))
        return false;
    if (home->lock >= 0 && flock(home->lock, LOCK_EX | LOCK_NB) == 0) {
        /* This only serves a message, so a full disk may refuse it. */
        if (pwrite(home->lock, &own, sizeof own, 0) == sizeof own)
            fdatasync(home->lock);
        return true;
    }
    if (errno == EWOULDBLOCK)
        return name_holder(home, &own, failure);
    return fail_errno(failure, "cannot lock %s/" INSTANCE_LOCK, home->directory);
}

/* A link in the folder leads to it, for whoever looks there. */
static bool listen_for_users(struct home *home, struct failure *failure)
{
    if (!home->is_activated)
        home->listener = system_socket_listen(home->system_socket, home->group, failure);
    unlink(INSTANCE_SOCKET);
    return home->listener >= 0 &&
           (symlink(home->system_socket, INSTANCE_SOCKET) == 0 ||
            fail_errno(failure, "cannot make %s/" INSTANCE_SOCKET, home->directory));
}

/* Under another name first, so that the socket that a crash left is never simply missing. */
bool home_listen(struct home *home, struct failure *failure)
{
    if (home->system_socket)
        return listen_for_users(home, failure);
    if (home->is_activated)
        return true;
    struct sockaddr_un address = {AF_UNIX, INSTANCE_SOCKET ".new"};
    unlink(address.sun_path);
    home->listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (home->listener < 0 ||
        bind(home->listener, (struct sockaddr *)&address, sizeof address) != 0 ||
        listen(home->listener, SOMAXCONN) != 0 || rename(address.sun_path, INSTANCE_SOCKET) != 0)
        return fail_errno(failure, "cannot listen on %s/" INSTANCE_SOCKET, home->directory);
    return true;
}

void home_leave(struct home *home)
{
    if (!home->is_activated)
        unlink(home->system_socket ? home->system_socket : INSTANCE_SOCKET);
}
