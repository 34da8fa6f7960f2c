/* A config is refused with its file's name and leaves nothing, or all of its pools resolve. */
#include "config.h"
#include "fuzz.h"

#include <sys/mman.h>
#include <unistd.h>

enum {
    CPUS = 4,
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int file = memfd_create("config", 0);
    assert(write(file, data, size) == (ssize_t)size);
    AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", file);
    struct config config;
    struct failure failure = {0};
    if (!config_load(path, CPUS, &config, &failure))
        assert(strstr(failure.message, path) && !config.pools && !config.resources);
    for (size_t i = 0; i < config.pool_count; i++) {
        CLEANUP(pool_settings_free) struct pool_settings resolved = {0};
        assert(pool_settings_resolve(&config.pools[i].settings, CPUS, &resolved, &failure));
        check_packs(&pool_settings_table, &config.pools[i].settings);
    }
    config_free(&config);
    close(file);
    return 0;
}
