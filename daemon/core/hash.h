#pragma once

#include "xalloc.h"

#define uthash_fatal(message) out_of_memory()
#include <uthash.h>
