#include "delegation.h"

#include "cgroup.h"

#include <errno.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>

#define MOUNT "/sys/fs/cgroup"
#define LACKS(controller) "the " controller " controller is not delegated to the daemon's cgroup"

static bool is_version_2(const char *path)
{
    struct statfs status;
    return statfs(path, &status) == 0 && status.f_type == CGROUP2_SUPER_MAGIC;
}

static char *resolve(const char *path)
{
    char text[CGROUP_TEXT_BYTES], *rest = text;
    if (*path == '/')
        return realpath(path, NULL);
    if (!cgroup_read("/proc/self", "cgroup", text))
        return NULL;
    for (const char *line; (line = strsep(&rest, "\n"));) {
        if (strncmp(line, "0::", 3) == 0) {
            AUTO_FREE char *joined = xasprintf(MOUNT "%s/%s", line + 3, path);
            return realpath(joined, NULL);
        }
    }
    errno = ENOENT;
    return NULL;
}

static bool make_branches(const char *root)
{
    static const char *const names[] = {CGROUP_MAIN, CGROUP_WORKERS, CGROUP_LIMITED};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        AUTO_FREE char *branch = xasprintf("%s/%s", root, names[i]);
        if (!cgroup_make(branch))
            return false;
    }
    return true;
}

static bool clear_root(const char *root)
{
    char text[CGROUP_TEXT_BYTES], *rest = text;
    if (!cgroup_read(root, "cgroup.procs", text))
        return false;
    for (const char *pid; (pid = strtok_r(rest, "\n", &rest));)
        if (!cgroup_write(root, CGROUP_MAIN "/cgroup.procs", "%s", pid) && errno != ESRCH)
            return false;
    return true;
}

/* Not among the workers, where it would cost each a group's worth of accounting and make the
 * niceness of pools meaningless. */
static bool enable(const char *root, const char *controller)
{
    return cgroup_write(root, "cgroup.subtree_control", "+%s", controller) &&
           cgroup_write(root, CGROUP_LIMITED "/cgroup.subtree_control", "+%s", controller);
}

bool delegation_open(struct delegation *delegation, const char *path, struct failure *failure)
{
    if (!path || !is_version_2(MOUNT)) {
        delegation->no_memory = delegation->no_cpus =
            path ? "this machine has no cgroup v2 at " MOUNT
                 : "the daemon has no cgroup; run it as a service: "
                   "systemctl --user enable --now tpoold";
        return true;
    }
    char *root = delegation->root = resolve(path);
    if (root && (!is_version_2(root) || strcmp(root, MOUNT) == 0))
        return fail(failure, FAILURE_INVALID, "--cgroup: %s is no cgroup below " MOUNT, root);
    if (!root || !make_branches(root) || !clear_root(root))
        return fail_errno(failure, "--cgroup: cannot use %s", root ? root : path);
    delegation->no_memory = enable(root, "memory") ? NULL : LACKS("memory");
    delegation->no_cpus = enable(root, "cpu") ? NULL : LACKS("cpu");
    return true;
}
