/* What __builtin___memcpy_chk and its kin call. `room` is the size of the buffer, or SIZE_MAX.
   They share a file because the optimizer turns one into another. */
#include "port.h"

#include <stdarg.h>
#include <stdio.h>

_Noreturn void __chk_fail(void);
void __fortify_format(const char *);
int __fortify_vsprintf(char *, size_t, const char *, va_list);

static void check_room(size_t count, size_t room)
{
	if (count > room)
		__chk_fail();
}

#define CHECKED(T, name, count, arguments, ...)            \
	T *__##name##_chk(T *to, __VA_ARGS__, size_t room) \
	{                                                  \
		check_room(count, room);                   \
		return name arguments;                     \
	}

CHECKED(void, memcpy, n, (to, from, n), const void *from, size_t n)
CHECKED(void, memmove, n, (to, from, n), const void *from, size_t n)
CHECKED(void, mempcpy, n, (to, from, n), const void *from, size_t n)
CHECKED(void, memccpy, n, (to, from, end, n), const void *from, int end, size_t n)
CHECKED(void, memset, n, (to, byte, n), int byte, size_t n)
CHECKED(char, strcpy, strlen(from) + 1, (to, from), const char *from)
CHECKED(char, stpcpy, strlen(from) + 1, (to, from), const char *from)
CHECKED(char, strncpy, n, (to, from, n), const char *from, size_t n)
CHECKED(char, stpncpy, n, (to, from, n), const char *from, size_t n)
CHECKED(char, strcat, strlen(to) + strlen(from) + 1, (to, from), const char *from)
CHECKED(char, strncat, strlen(to) + strnlen(from, n) + 1, (to, from, n), const char *from, size_t n)

size_t __strlcpy_chk(char *to, const char *from, size_t n, size_t room)
{
	check_room(n, room);
	return strlcpy(to, from, n);
}

size_t __strlcat_chk(char *to, const char *from, size_t n, size_t room)
{
	check_room(n, room);
	return strlcat(to, from, n);
}

/* A positive flag stands for level 2 or more. */
static const char *checked_format(int flag, const char *format)
{
	if (flag > 0)
		__fortify_format(format);
	return format;
}

/* Defines __vNAME_chk and __NAME_chk. */
#define PRINTING(name, call, ...)                                          \
	int __v##name##_chk(__VA_ARGS__, const char *format, va_list list) \
	{                                                                  \
		return call;                                               \
	}                                                                  \
	int __##name##_chk(__VA_ARGS__, const char *format, ...)           \
	{                                                                  \
		va_list list;                                              \
		va_start(list, format);                                    \
		int result = call;                                         \
		va_end(list);                                              \
		return result;                                             \
	}

PRINTING(printf, vprintf(checked_format(flag, format), list), int flag)
PRINTING(fprintf, vfprintf(file, checked_format(flag, format), list), FILE *file, int flag)
PRINTING(sprintf, __fortify_vsprintf(to, room, checked_format(flag, format), list), char *to, int flag, size_t room)
PRINTING(snprintf, (check_room(n, room), vsnprintf(to, n, checked_format(flag, format), list)), char *to, size_t n, int flag, size_t room)
