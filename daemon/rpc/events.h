#pragma once

#include "server.h"

void events_publish_pool(struct rpc *rpc, const struct pool *pool);
