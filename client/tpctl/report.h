/* What tpctl itself says, and how it ends. */
#pragma once

#include "field.h"

#include <jansson.h>
#include <stdbool.h>

enum exit_code {
    EXIT_NOT_NOW = 75,
    EXIT_NO_RESULT = 123, /* cancelled, discarded, skipped or lost */
    EXIT_TIMED_OUT = 124,
    EXIT_OWN_FAILURE = 125,
    EXIT_UNSTARTED = 126,
    EXIT_SIGNAL_BASE = 128,
};

/* One line on stderr, made safe for a terminal. */
PRINTF_LIKE(1) void note(const char *format, ...);
PRINTF_LIKE(2) _Noreturn void die_with(int code, const char *format, ...);
#define die(...) die_with(EXIT_OWN_FAILURE, __VA_ARGS__)
/* Ends the program as the signal would have, so that a shell's loop stops too. */
_Noreturn void die_of_signal(int number);

/* One line on stdout. */
void report_json(const json_t *value);
/* A line of a "label  value" sheet. */
PRINTF_LIKE(2) void report_fact(const char *label, const char *format, ...);
/* Such a line for a value, unless that is missing, null, false or empty. */
void report_value(const char *label, const json_t *value);
/* Such a line for the member of `object` that a field describes, under the name of its flag. */
void report_field(const struct field *field, const json_t *object);
/* Flushes stdout, and dies if any of it was lost. */
void report_flush(void);
/* Whether colour and bars may go to this descriptor. */
bool report_may_decorate(int fd);
