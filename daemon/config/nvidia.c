#include "nvidia.h"

#include "xalloc.h"

#include <dirent.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The N of the card's /dev/nvidiaN, or -1 for a card that the driver was told to leave alone. */
static long card_minor(const char *folder, const char *card)
{
    static const char minor_label[] = "Device Minor:", excluded_label[] = "GPU Excluded:";
    AUTO_FREE char *path = xasprintf("%s/%s/information", folder, card);
    FILE *file = fopen(path, "re");
    if (!file)
        return -1;
    long minor = -1;
    bool excluded = false;
    for (char line[256]; fgets(line, sizeof line, file);) {
        if (strncmp(line, minor_label, strlen(minor_label)) == 0)
            minor = strtol(line + strlen(minor_label), NULL, 10);
        if (strncmp(line, excluded_label, strlen(excluded_label)) == 0)
            excluded = strstr(line, "Yes");
    }
    fclose(file);
    return excluded ? -1 : minor;
}

int64_t nvidia_card_count(const char *root)
{
    AUTO_FREE char *path = xasprintf("%s/proc/driver/nvidia/gpus", root);
    DIR *folder = opendir(path);
    if (!folder)
        return 0;
    int64_t listed = 0, with_device = 0;
    for (const struct dirent *card; (card = readdir(folder));) {
        long minor = card_minor(path, card->d_name);
        if (minor < 0)
            continue;
        AUTO_FREE char *device = xasprintf("%s/dev/nvidia%ld", root, minor);
        listed++;
        with_device += access(device, F_OK) == 0;
    }
    closedir(folder);
    /* A container may list all of the host's cards but has device files only for its own. A host
     * has none at all until the first CUDA program makes them. */
    return with_device ? with_device : listed;
}
