/* The parts of the config file. Each `section` is a map, a null value or NULL. */
#pragma once

#include "config.h"
#include "field_yaml.h"

bool config_read_resources(const struct yaml_value *section, struct config *config,
                           struct failure *failure);
/* The resources must have been read. */
bool config_read_pools(const struct yaml_value *section, int64_t cpus, struct config *config,
                       struct failure *failure);
