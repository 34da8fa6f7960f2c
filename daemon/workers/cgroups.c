/* Removes the cgroups of workers that have gone. */
#include "cgroup.h"
#include "internal.h"
#include "layout.h"

#include <dirent.h>
#include <string.h>
#include <unistd.h>

enum {
    /* A worker is still exiting when its link closes, and many often leave together. */
    PRUNE_DELAY_MS = 1000,
};

/* One that holds a process that a job left behind stays for a later round. */
static void prune(uv_timer_t *timer)
{
    const struct workers *workers = timer->data;
    static const char *const branches[] = {CGROUP_WORKERS, CGROUP_LIMITED};
    for (size_t i = 0; i < COUNT_OF(branches); i++) {
        AUTO_FREE char *branch = xasprintf("%s/%s", workers->setup.cgroup, branches[i]);
        DIR *folder = opendir(branch);
        for (const struct dirent *entry; folder && (entry = readdir(folder));) {
            AUTO_FREE char *journal = xasprintf(LAYOUT_WORKERS "/%s" JOURNAL_SUFFIX, entry->d_name);
            AUTO_FREE char *group = xasprintf("%s/%s", branch, entry->d_name);
            if (entry->d_type == DT_DIR && *entry->d_name != '.' && access(journal, F_OK) != 0)
                cgroup_remove(group);
        }
        if (folder)
            closedir(folder);
    }
}

void cgroups_prune_soon(struct workers *workers)
{
    if (workers->setup.cgroup && !uv_is_active((uv_handle_t *)&workers->pruner))
        uv_timer_start(&workers->pruner, prune, PRUNE_DELAY_MS, 0);
}

bool cgroups_is_outside(const struct workers *workers, const struct journal_header *header)
{
    const char *root = workers->setup.cgroup;
    return root && (!header->cgroup || strcmp(header->cgroup, root) != 0);
}
