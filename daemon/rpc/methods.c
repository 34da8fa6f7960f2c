#include "methods.h"

static const struct method *const methods[] = {
#define X(name) &method_##name,
    METHODS(X)
#undef X
};

const struct method *method_find(const char *name, struct failure *failure)
{
    for (size_t i = 0; i < COUNT_OF(methods); i++)
        if (strcmp(methods[i]->name, name) == 0)
            return methods[i];
    const char *nearest = methods[0]->name;
    for (size_t i = 1; i < COUNT_OF(methods); i++)
        if (name_distance(methods[i]->name, name) < name_distance(nearest, name))
            nearest = methods[i]->name;
    fail(failure, FAILURE_METHOD, "unknown method '%.80s'; the nearest is '%s'", name, nearest);
    return NULL;
}
