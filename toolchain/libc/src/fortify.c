/* The checks of _FORTIFY_SOURCE that are not inline; see libc/fortify. The messages are glibc's. */
#include "port.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <wchar.h>

static void say(const char *text)
{
	__pnacl_write(2, text, strlen(text));
}

_Noreturn void __chk_fail(void)
{
	say("*** buffer overflow detected ***: terminated\n");
	abort();
}

_Noreturn void __fortify_bad_fd(void)
{
	say("*** bit out of range 0 - FD_SETSIZE on fd_set ***: terminated\n");
	abort();
}

_Noreturn void __fortify_no_mode(const char *function)
{
	say("*** invalid ");
	say(function);
	say(" call: O_CREAT or O_TMPFILE without mode ***: terminated\n");
	abort();
}

/* The runtime checks a buffer before it reads into it, and /dev/null has nothing to put there. */
static void check_constant(const void *format)
{
	int fd = __pnacl_open(AT_FDCWD, "/dev/null", O_RDONLY, 0);
	if (fd < 0)
		return;
	if (__pnacl_read(fd, (void *)format, 1) != -EFAULT) {
		say("*** %n in writable segment detected ***\n");
		abort();
	}
	__pnacl_close(fd);
}

/* Whether a character may stand between a percent sign and its conversion. */
static int is_modifier(unsigned c)
{
	return c == 'h' || c == 'l' || c == 'L' || c == 'j' || c == 'z' || c == 't' || (c >= ' ' && c <= '9' && c != '%');
}

/* A format that the program can write may have come from its input, and %n stores to memory. */
#define CHECK_FORMAT(name, T, find)                                             \
	void name(const T *format)                                              \
	{                                                                       \
		for (const T *at = format; (at = find(at, '%')); at += !!*at) { \
			while (is_modifier(*++at))                              \
				;                                               \
			if (*at == 'n')                                         \
				return check_constant(format);                  \
		}                                                               \
	}

CHECK_FORMAT(__fortify_format, char, strchr)
CHECK_FORMAT(__fortify_wide_format, wchar_t, wcschr)

/* For a caller that promised more room than there is. Only a line that needs it is an overflow. */
#define READ_LINE(name, T, Int, get, END)                             \
	T *name(T *line, size_t room, FILE *file)                     \
	{                                                             \
		size_t length = 0;                                    \
		for (Int c = 0; c != '\n' && (c = get(file)) != END;) { \
			if (length + 1 >= room)                       \
				__chk_fail();                         \
			line[length++] = c;                           \
		}                                                     \
		if (!length || (line[length - 1] != '\n' && !feof(file))) \
			return 0;                                     \
		line[length] = 0;                                     \
		return line;                                          \
	}

READ_LINE(__fortify_fgets, char, int, getc, EOF)
READ_LINE(__fortify_fgetws, wchar_t, wint_t, getwc, WEOF)

char *__fortify_gets(char *line, size_t room)
{
	for (size_t length = 0;; length++) {
		int c = getchar();
		if (c == EOF && (!length || !feof(stdin)))
			return 0;
		if (length == room)
			__chk_fail();
		if (c == EOF || c == '\n') {
			line[length] = 0;
			return line;
		}
		line[length] = c;
	}
}

size_t __fortify_wcrtomb(char *to, size_t room, wchar_t character, mbstate_t *state)
{
	char bytes[MB_LEN_MAX];
	size_t count = wcrtomb(bytes, character, state);
	if (count == (size_t)-1)
		return count;
	if (count > room)
		__chk_fail();
	memcpy(to, bytes, count);
	return count;
}

int __fortify_vsprintf(char *to, size_t room, const char *format, va_list list)
{
	int length = vsnprintf(to, room < INT_MAX ? room : INT_MAX, format, list);
	if (length >= 0 && (size_t)length >= room)
		__chk_fail();
	return length;
}

static size_t fitting(size_t count, size_t room)
{
	if (count > room)
		__chk_fail();
	return count;
}

static size_t wide_room(size_t bytes)
{
	return bytes == SIZE_MAX ? bytes : bytes / sizeof(wchar_t);
}

/* Those that end in _1 serve level 1, which allows %n in any format. */
#define VARIADIC(name, last, call, ...)           \
	int __fortify_##name(__VA_ARGS__, ...)    \
	{                                         \
		va_list list;                     \
		va_start(list, last);             \
		int result = call;                \
		va_end(list);                     \
		return result;                    \
	}
#define CHECKED(format) (_Generic(*format, char: __fortify_format, wchar_t: __fortify_wide_format)(format), format)

VARIADIC(sprintf_1, f, __fortify_vsprintf(to, room, f, list), char *to, size_t room, const char *f)
VARIADIC(sprintf, f, __fortify_vsprintf(to, room, CHECKED(f), list), char *to, size_t room, const char *f)
VARIADIC(snprintf_1, f, vsnprintf(to, fitting(n, room), f, list), char *to, size_t room, size_t n, const char *f)
VARIADIC(snprintf, f, vsnprintf(to, fitting(n, room), CHECKED(f), list), char *to, size_t room, size_t n, const char *f)
VARIADIC(swprintf_1, f, vswprintf(to, fitting(n, wide_room(room)), f, list), wchar_t *to, size_t room, size_t n, const wchar_t *f)
VARIADIC(swprintf, f, vswprintf(to, fitting(n, wide_room(room)), CHECKED(f), list), wchar_t *to, size_t room, size_t n, const wchar_t *f)
VARIADIC(printf, size, vprintf(CHECKED(f), list), const char *f, size_t size)
VARIADIC(fprintf, size, vfprintf(file, CHECKED(f), list), FILE *file, const char *f, size_t size)
VARIADIC(dprintf, size, vdprintf(fd, CHECKED(f), list), int fd, const char *f, size_t size)
VARIADIC(asprintf, size, vasprintf(text, CHECKED(f), list), char **text, const char *f, size_t size)
VARIADIC(wprintf, size, vwprintf(CHECKED(f), list), const wchar_t *f, size_t size)
VARIADIC(fwprintf, size, vfwprintf(file, CHECKED(f), list), FILE *file, const wchar_t *f, size_t size)
