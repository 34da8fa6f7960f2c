#pragma once

#include <limits.h>
#include <stdbool.h>

/* Finds a program of the same build or installation as the running code. `places` ends with NULL;
 * each is relative to the program or shared library that holds this function. */
bool locate_program(const char *const *places, char path[PATH_MAX]);
