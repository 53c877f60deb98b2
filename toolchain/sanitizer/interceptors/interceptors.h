/* libc is not instrumented, so the program's calls of it go through interceptors, which check the memory that each call
   reads and writes. Where only the result says how much is written, the check comes after the call. */
#ifndef SANITIZER_INTERCEPTORS_H
#define SANITIZER_INTERCEPTORS_H

#include "memory.h"

#include <wchar.h>

#define READS(start, size) check_range(start, size, READ)
#define WRITES(start, size) check_range(start, size, WRITE)

/* Checks the first byte before libc reads it, since a null pointer would trap there. */
#define NOT_NULL(pointer)                                     \
	do {                                                  \
		if (unlikely((uintptr_t)(pointer) < PAGE_SIZE)) \
			READS(pointer, 1);                    \
	} while (0)

/* Returns the size with the final NUL. */
static always_inline size_t reads_string(const char *text)
{
	NOT_NULL(text);
	size_t size = strlen(text) + 1;
	READS(text, size);
	return size;
}

static always_inline size_t reads_wide_string(const wchar_t *text)
{
	NOT_NULL(text);
	size_t size = (wcslen(text) + 1) * sizeof *text;
	READS(text, size);
	return size;
}

/* Returns the length, which is at most the limit. */
static always_inline size_t reads_at_most(const char *text, size_t limit)
{
	if (limit)
		NOT_NULL(text);
	size_t length = strnlen(text, limit);
	READS(text, MIN(length + 1, limit));
	return length;
}

/* For a function that stops early. By default the rest need not be a string. */
static always_inline void reads_start(const char *text, size_t size)
{
	READS(text, options.strict_string_checks ? strlen(text) + 1 : size);
}

#define EXPAND(...) __VA_ARGS__

/* An interceptor whose checks are the statements `before`, and `after`, which may use the result. */
#define CHECKED(type, name, parameters, arguments, before, after) \
	INTERCEPT(type, name, EXPAND parameters)                  \
	{                                                         \
		before;                                           \
		type result = name arguments;                     \
		after;                                            \
		return result;                                    \
	}

#endif
