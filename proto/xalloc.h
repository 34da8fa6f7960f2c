/* Allocation that ends the program when memory runs out. Not for libtpool, which never exits. */
#pragma once

#include <stdarg.h>
#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))
#define CLEANUP(function) __attribute__((cleanup(function)))
#define AUTO_FREE CLEANUP(free_pointed)
#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

_Noreturn void out_of_memory(void);
__attribute__((returns_nonnull)) void *xmalloc(size_t size);
__attribute__((returns_nonnull)) void *xcalloc(size_t count, size_t size);
__attribute__((returns_nonnull)) void *xreallocarray(void *old, size_t count, size_t size);
/* The copy has a NUL after it. */
__attribute__((returns_nonnull)) char *xmemdup(const void *data, size_t size);
/* NULL gives NULL. */
char *xstrdup(const char *text);
__attribute__((returns_nonnull)) PRINTF_LIKE(1) char *xasprintf(const char *format, ...);
__attribute__((returns_nonnull, format(printf, 1, 0))) char *xvasprintf(const char *format,
                                                                        va_list arguments);
void free_pointed(void *pointer_to_pointer);
