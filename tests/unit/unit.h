/* A suite is one file that defines unit_add_tests, and one line in meson.build. */
#pragma once

#include <check.h>

void unit_add_tests(TCase *tests);
