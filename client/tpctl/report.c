#include "report.h"

#include "bytes_json.h"
#include "help.h"
#include "job.h"
#include "progress.h"
#include "quantity.h"
#include "sink.h"
#include "text.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

__attribute__((format(printf, 1, 0))) static char *printable(const char *format, va_list arguments)
{
    AUTO_FREE char *raw = xvasprintf(format, arguments);
    return text_printable(raw, strlen(raw));
}

__attribute__((format(printf, 1, 0))) static void say(const char *format, va_list arguments)
{
    AUTO_FREE char *line = printable(format, arguments);
    sink_flush();
    fflush(stdout);
    progress_hide();
    fprintf(stderr, "tpctl: %s\n", line);
}

void note(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
}

void die_with(int code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
    _exit(code);
}

void die_of_signal(int number)
{
    progress_hide();
    signal(number, SIG_DFL);
    raise(number);
    _exit(EXIT_SIGNAL_BASE + number);
}

void report_json(const json_t *value)
{
    AUTO_FREE char *line = json_dumps(value, JSON_LINE_FLAGS);
    /* JSON escapes only the lower control characters, and a pipe may end at a terminal too. */
    if (line && !is_printable(line, strlen(line))) {
        free(line);
        line = json_dumps(value, JSON_LINE_FLAGS | JSON_ENSURE_ASCII);
    }
    if (!line)
        out_of_memory();
    sink_write(STDOUT_FILENO, line, strlen(line));
    sink_write(STDOUT_FILENO, "\n", 1);
}

void report_fact(const char *label, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *value = printable(format, arguments);
    va_end(arguments);
    int width = printf("  %s", label);
    for (; width < 16; width++)
        putchar(' ');
    printf(" %s\n", value);
}

void report_value(const char *label, const json_t *value)
{
    AUTO_FREE char *text = text_of(value);
    if (*text && !json_is_false(value))
        report_fact(label, "%s", json_is_true(value) ? "yes" : text);
}

void report_field(const struct field *field, const json_t *object)
{
    AUTO_FREE char *label = help_flag_name(field);
    const json_t *value = json_object_get(object, field->name);
    if (json_is_number(value) && field->type == FIELD_DURATION)
        report_fact(label, "%s", duration_format(get_time(object, field->name)).text);
    else if (json_is_number(value) && field->type == FIELD_SIZE)
        report_fact(label, "%s", size_format(json_integer_value(value)).text);
    else if (json_is_number(value) && field->type == FIELD_DECIMAL)
        report_fact(label, "%g", json_number_value(value));
    else
        report_value(label, value);
}

void report_flush(void)
{
    sink_flush();
    int cause = sink_error();
    if (fflush(stdout) != 0 || ferror(stdout))
        cause = errno;
    if (cause == EPIPE)
        die_of_signal(SIGPIPE);
    if (cause)
        die("cannot write the output: %s", strerror(cause));
}

bool report_may_decorate(int fd)
{
    const char *no_color = getenv("NO_COLOR"), *terminal = getenv("TERM");
    return isatty(fd) && !(no_color && *no_color) && !(terminal && strcmp(terminal, "dumb") == 0);
}
