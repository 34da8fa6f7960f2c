#include "locate.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool own_file(char path[PATH_MAX])
{
    static const char anchor = 0;
    Dl_info symbol;
    struct link_map *object;
    if (dladdr1(&anchor, &symbol, (void **)&object, RTLD_DL_LINKMAP) && *object->l_name)
        return realpath(object->l_name, path) != NULL;
    ssize_t length = readlink("/proc/self/exe", path, PATH_MAX - 1);
    path[length > 0 ? length : 0] = '\0';
    return length > 0;
}

bool locate_program(const char *const *places, char path[PATH_MAX])
{
    char folder[PATH_MAX];
    char *slash = own_file(folder) ? strrchr(folder, '/') : NULL;
    if (!slash)
        return false;
    slash[1] = '\0';
    struct stat home, found;
    if (stat(folder, &home) != 0)
        return false;
    /* A place may lie outside the installation, where a stranger could have put a program. */
    for (; *places; places++)
        if (snprintf(path, PATH_MAX, "%s%s", folder, *places) < PATH_MAX &&
            stat(path, &found) == 0 && S_ISREG(found.st_mode) &&
            (found.st_uid == geteuid() || found.st_uid == 0 ||
             (found.st_uid == home.st_uid && !(home.st_mode & S_IWOTH))))
            return true;
    return false;
}
