/* Brings pools and resources in line with the config file. */
#include "daemon.h"

#include <errno.h>
#include <unistd.h>

static void log_advice(const struct daemon *daemon)
{
    for (size_t i = 0; i < daemon->config.pool_count; i++) {
        CLEANUP(pool_settings_free) struct pool_settings resolved = {0};
        struct failure failure;
        if (pool_settings_resolve(&daemon->config.pools[i].settings, daemon->cpus, &resolved,
                                  &failure) &&
            pool_settings_advice(&resolved))
            daemon_log("pool %s: %s", daemon->config.pools[i].name,
                       pool_settings_advice(&resolved));
    }
}

bool configure_load(struct daemon *daemon, struct failure *failure)
{
    const struct home *home = &daemon->home;
    bool has_file = home->config && (!home->config_is_optional || access(home->config, F_OK) == 0 ||
                                     errno != ENOENT);
    struct config config = {0};
    if (!config_load(has_file ? home->config : NULL, daemon->cpus, &config, failure))
        return false;
    config_free(&daemon->config);
    daemon->config = config;
    daemon->has_config_file = has_file;
    log_advice(daemon);
    return true;
}

const char *configure_path(void *context)
{
    const struct daemon *daemon = context;
    return daemon->has_config_file ? daemon->home.config : NULL;
}

static const struct pool_settings default_settings = {.given = UINT64_C(1) << SETTING_TYPE,
                                                      .type = POOL_FIXED};

/* The settings were checked when the file was read. */
void configure_missing_pool(struct daemon *daemon, const char *name)
{
    const struct pool_settings *settings = config_pool_settings(&daemon->config, name);
    if (core_pool(daemon->core, name) || (!settings && strcmp(name, POOL_DEFAULT_NAME) != 0))
        return;
    struct failure failure;
    core_pool_create(daemon->core,
                     &(struct pool_record){.name = (char *)name,
                                           .given = settings ? *settings : default_settings,
                                           .origin = settings ? ORIGIN_CONFIG : ORIGIN_DEFAULT,
                                           .paused = settings && settings->paused},
                     &failure);
}

void configure_missing_pools(void *context)
{
    struct daemon *daemon = context;
    configure_missing_pool(daemon, POOL_DEFAULT_NAME);
    for (size_t i = 0; i < daemon->config.pool_count; i++)
        configure_missing_pool(daemon, daemon->config.pools[i].name);
}

/* It is too late to take it back: it goes, and is then made anew. */
static bool is_about_to_go(const struct pool *pool)
{
    return pool->record.origin == ORIGIN_DROPPED && pool->record.state > POOL_SHUTDOWN;
}

static void drop_pool(struct core *core, struct pool *pool)
{
    struct failure failure;
    if (strcmp(pool->record.name, POOL_DEFAULT_NAME) == 0) {
        core_pool_configure(core, pool, &default_settings, ORIGIN_DEFAULT, &failure);
    } else if (pool->record.state == POOL_TERMINATED) {
        core_pool_remove(core, pool, &failure);
    } else {
        core_pool_configure(core, pool, &pool->record.given, ORIGIN_DROPPED, &failure);
        core_pool_shutdown(core, pool, false, NULL);
    }
}

static void set_resources(struct daemon *daemon)
{
    const struct config *config = &daemon->config;
    AUTO_FREE struct resource_definition *definitions =
        xcalloc(config->resource_count, sizeof *definitions);
    for (size_t i = 0; i < config->resource_count; i++)
        definitions[i] = (struct resource_definition){
            config->resources[i].name, config->resources[i].count, &config->resources[i].units};
    core_set_resources(daemon->core, definitions, config->resource_count);
}

void configure_apply(struct daemon *daemon)
{
    struct pool *pool, *next;
    struct failure failure;
    set_resources(daemon);
    HASH_ITER(hh, daemon->core->pools, pool, next) {
        const struct pool_settings *settings =
            config_pool_settings(&daemon->config, pool->record.name);
        if (settings && !is_about_to_go(pool))
            core_pool_configure(daemon->core, pool, settings, ORIGIN_CONFIG, &failure);
        else if (pool->record.origin == ORIGIN_CONFIG)
            drop_pool(daemon->core, pool);
    }
    configure_missing_pools(daemon);
}

bool configure_reload(void *context, struct failure *failure)
{
    struct daemon *daemon = context;
    if (!configure_load(daemon, failure))
        return fail_within(failure, "the old config is kept");
    daemon_read_clocks(daemon);
    configure_apply(daemon);
    home_remember_config(&daemon->home, daemon->has_config_file);
    retention_check_soon(daemon);
    service_log_event("reloaded %s",
                      daemon->has_config_file ? daemon->home.config : "the defaults");
    return true;
}
