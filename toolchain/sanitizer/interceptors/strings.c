/* <string.h>, <wchar.h>, and the numbers and sorting of <stdlib.h>. */
#include "interceptors.h"

#include <ctype.h>
#include <inttypes.h>
#include <strings.h>

/* libFuzzer defines these, to learn what the program compares. */
#define HOOK(name, ...) weak void __sanitizer_weak_hook_##name(void *caller, __VA_ARGS__)
#define TELL(name, ...) (__sanitizer_weak_hook_##name ? __sanitizer_weak_hook_##name(0, __VA_ARGS__) : (void)0)

HOOK(memcmp, const void *, const void *, size_t, int);
HOOK(memmem, const void *, size_t, const void *, size_t, void *);
HOOK(strcmp, const char *, const char *, int);
HOOK(strcasecmp, const char *, const char *, int);
HOOK(strncmp, const char *, const char *, size_t, int);
HOOK(strncasecmp, const char *, const char *, size_t, int);
HOOK(strstr, const char *, const char *, char *);
HOOK(strcasestr, const char *, const char *, char *);

/* clang makes most calls of these three its own, which then reach __asan_memcpy and the like. */
CHECKED(void *, memcpy, (void *to, const void *from, size_t size), (to, from, size),
	if (to != from && (ssize_t)size > 0) check_apart("memcpy", to, size, from, size); READS(from, size); WRITES(to, size), )
CHECKED(void *, memmove, (void *to, const void *from, size_t size), (to, from, size), READS(from, size); WRITES(to, size), )
CHECKED(void *, memset, (void *to, int byte, size_t size), (to, byte, size), WRITES(to, size), )
CHECKED(void *, mempcpy, (void *to, const void *from, size_t size), (to, from, size), READS(from, size); WRITES(to, size), )

INTERCEPT(void, bzero, void *to, size_t size) { WRITES(to, size), bzero(to, size); }
INTERCEPT(void, explicit_bzero, void *to, size_t size) { WRITES(to, size), explicit_bzero(to, size); }
INTERCEPT(void, bcopy, const void *from, void *to, size_t size) { READS(from, size), WRITES(to, size), bcopy(from, to, size); }

static size_t bytes_compared(const unsigned char *a, const unsigned char *b, size_t size)
{
	size_t same = 0;
	while (!options.strict_memcmp && same < size && a[same] == b[same])
		same++;
	return options.strict_memcmp ? size : MIN(same + 1, size);
}

CHECKED(int, memcmp, (const void *a, const void *b, size_t size), (a, b, size),
	size_t n = bytes_compared(a, b, size); READS(a, n); READS(b, n), TELL(memcmp, a, b, size, result))
CHECKED(int, bcmp, (const void *a, const void *b, size_t size), (a, b, size),
	size_t n = bytes_compared(a, b, size); READS(a, n); READS(b, n), TELL(memcmp, a, b, size, result))
CHECKED(void *, memchr, (const void *text, int byte, size_t size), (text, byte, size), if (size) NOT_NULL(text),
	READS(text, result ? (size_t)((char *)result - (char *)text) + 1 : size))
CHECKED(void *, memrchr, (const void *text, int byte, size_t size), (text, byte, size), READS(text, size), )
CHECKED(void *, memmem, (const void *text, size_t size, const void *part, size_t part_size), (text, size, part, part_size),
	READS(text, size); READS(part, part_size), TELL(memmem, text, size, part, part_size, result))
CHECKED(void *, memccpy, (void *to, const void *from, int byte, size_t size), (to, from, byte, size),
	const char *last = memchr(from, byte, size); size_t n = last ? (size_t)(last - (char *)from) + 1 : size; READS(from, n); WRITES(to, n), )

INTERCEPT(size_t, strlen, const char *text) { return reads_string(text) - 1; }
INTERCEPT(size_t, strnlen, const char *text, size_t limit) { return reads_at_most(text, limit); }

#define COPY(name)                                                                                                      \
	CHECKED(char *, name, (char *to, const char *from), (to, from), NOT_NULL(from); size_t size = strlen(from) + 1; \
		check_apart(#name, to, size, from, size); READS(from, size); WRITES(to, size), )
#define COPY_PADDED(name)                                                                     \
	CHECKED(char *, name, (char *to, const char *from, size_t size), (to, from, size),    \
		size_t length = reads_at_most(from, size); size_t n = MIN(length + 1, size);  \
		check_apart(#name, to, n, from, n); WRITES(to, size), )

COPY(strcpy) COPY(stpcpy) COPY_PADDED(strncpy) COPY_PADDED(stpncpy)

CHECKED(char *, strcat, (char *to, const char *from), (to, from), size_t size = reads_string(from); size_t end = reads_string(to) - 1;
	WRITES(to + end, size); if (size > 1) check_apart("strcat", to, end + size, from, size), )
CHECKED(char *, strncat, (char *to, const char *from, size_t limit), (to, from, limit),
	size_t length = reads_at_most(from, limit); size_t end = reads_string(to) - 1; WRITES(to + end, length + 1);
	if (length) check_apart("strncat", to, end + length + 1, from, MIN(length + 1, limit)), )
CHECKED(size_t, strlcpy, (char *to, const char *from, size_t room), (to, from, room), size_t size = reads_string(from); WRITES(to, MIN(size, room)), )
CHECKED(size_t, strlcat, (char *to, const char *from, size_t room), (to, from, room),
	size_t size = reads_string(from); size_t end = reads_at_most(to, room); WRITES(to + end, MIN(size, room - end)), )
CHECKED(char *, strdup, (const char *text), (text), reads_string(text), )
CHECKED(char *, strndup, (const char *text, size_t limit), (text, limit), reads_at_most(text, limit), )

static always_inline int compare(const char *a, const char *b, size_t limit, bool ignores_case)
{
	if (!limit)
		return 0;
	NOT_NULL(a);
	NOT_NULL(b);
	size_t count = 0;
	int x, y;
	do {
		x = (unsigned char)a[count], y = (unsigned char)b[count];
		if (ignores_case)
			x = tolower(x), y = tolower(y);
	} while (++count < limit && x == y && x);
	READS(a, options.strict_string_checks ? MIN(strnlen(a, limit) + 1, limit) : count);
	READS(b, options.strict_string_checks ? MIN(strnlen(b, limit) + 1, limit) : count);
	return x - y;
}

#define COMPARISON(name, parameters, arguments, limit, ignores_case) \
	INTERCEPT(int, name, EXPAND parameters)                      \
	{                                                            \
		int result = compare(a, b, limit, ignores_case);     \
		TELL(name, EXPAND arguments, result);                \
		return result;                                       \
	}

COMPARISON(strcmp, (const char *a, const char *b), (a, b), SIZE_MAX, false)
COMPARISON(strcasecmp, (const char *a, const char *b), (a, b), SIZE_MAX, true)
COMPARISON(strncmp, (const char *a, const char *b, size_t limit), (a, b, limit), limit, false)
COMPARISON(strncasecmp, (const char *a, const char *b, size_t limit), (a, b, limit), limit, true)
CHECKED(int, strcoll, (const char *a, const char *b), (a, b), reads_string(a); reads_string(b), )
CHECKED(size_t, strxfrm, (char *to, const char *from, size_t room), (to, from, room), reads_string(from), if (result < room) WRITES(to, result + 1))

static size_t size_to(const char *text, const char *found, size_t found_size)
{
	return found ? found - text + found_size : strlen(text) + 1;
}

CHECKED(char *, strchr, (const char *text, int c), (text, c), NOT_NULL(text), reads_start(text, size_to(text, result, 1)))
CHECKED(char *, index, (const char *text, int c), (text, c), NOT_NULL(text), reads_start(text, size_to(text, result, 1)))
CHECKED(char *, strchrnul, (const char *text, int c), (text, c), NOT_NULL(text), reads_start(text, size_to(text, result, 1)))
CHECKED(char *, strrchr, (const char *text, int c), (text, c), reads_string(text), )
CHECKED(char *, strpbrk, (const char *text, const char *set), (text, set), NOT_NULL(text); reads_string(set), reads_start(text, size_to(text, result, 1)))
CHECKED(size_t, strspn, (const char *text, const char *set), (text, set), NOT_NULL(text); reads_string(set), reads_start(text, result + 1))
CHECKED(size_t, strcspn, (const char *text, const char *set), (text, set), NOT_NULL(text); reads_string(set), reads_start(text, result + 1))
CHECKED(char *, strstr, (const char *text, const char *part), (text, part), NOT_NULL(text); size_t size = reads_string(part),
	reads_start(text, size_to(text, result, size - 1)); TELL(strstr, text, part, result))
CHECKED(char *, strcasestr, (const char *text, const char *part), (text, part), NOT_NULL(text); size_t size = reads_string(part),
	reads_start(text, size_to(text, result, size - 1)); TELL(strcasestr, text, part, result))
CHECKED(char *, strtok, (char *text, const char *set), (text, set), reads_string(set), if (result) reads_string(result))
CHECKED(char *, strtok_r, (char *text, const char *set, char **rest), (text, set, rest), reads_string(set); WRITES(rest, sizeof *rest),
	if (result) reads_string(result))
CHECKED(char *, strsep, (char **rest, const char *set), (rest, set), reads_string(set); WRITES(rest, sizeof *rest), if (result) reads_string(result))
CHECKED(int, strerror_r, (int error, char *text, size_t room), (error, text, room), , if (room) WRITES(text, strlen(text) + 1))

#define WIDE(count) ((count) * sizeof(wchar_t))

INTERCEPT(size_t, wcslen, const wchar_t *text) { return reads_wide_string(text) / sizeof *text - 1; }
CHECKED(size_t, wcsnlen, (const wchar_t *text, size_t limit), (text, limit), , READS(text, WIDE(MIN(result + 1, limit))))
CHECKED(wchar_t *, wcscpy, (wchar_t * to, const wchar_t *from), (to, from), WRITES(to, reads_wide_string(from)), )
CHECKED(wchar_t *, wcsncpy, (wchar_t * to, const wchar_t *from, size_t count), (to, from, count),
	READS(from, WIDE(MIN(wcsnlen(from, count) + 1, count))); WRITES(to, WIDE(count)), )
CHECKED(wchar_t *, wcscat, (wchar_t * to, const wchar_t *from), (to, from),
	size_t size = reads_wide_string(from); WRITES((char *)to + reads_wide_string(to) - WIDE(1), size), )
CHECKED(wchar_t *, wcsncat, (wchar_t * to, const wchar_t *from, size_t limit), (to, from, limit), size_t length = wcsnlen(from, limit);
	READS(from, WIDE(MIN(length + 1, limit))); WRITES((char *)to + reads_wide_string(to) - WIDE(1), WIDE(length + 1)), )
CHECKED(wchar_t *, wcsdup, (const wchar_t *text), (text), reads_wide_string(text), )
CHECKED(wchar_t *, wmemcpy, (wchar_t * to, const wchar_t *from, size_t count), (to, from, count), READS(from, WIDE(count)); WRITES(to, WIDE(count)), )
CHECKED(wchar_t *, wmemmove, (wchar_t * to, const wchar_t *from, size_t count), (to, from, count), READS(from, WIDE(count)); WRITES(to, WIDE(count)), )
CHECKED(wchar_t *, wmemset, (wchar_t * to, wchar_t c, size_t count), (to, c, count), WRITES(to, WIDE(count)), )
CHECKED(size_t, mbstowcs, (wchar_t * to, const char *from, size_t room), (to, from, room), , if (to && result + 1) WRITES(to, WIDE(MIN(result + 1, room))))
CHECKED(size_t, wcstombs, (char *to, const wchar_t *from, size_t room), (to, from, room), , if (to && result + 1) WRITES(to, MIN(result + 1, room)))

/* A number is read up to the first character that is no part of it. */
#define NUMBER(type, name, parameters, ...)                              \
	INTERCEPT(type, name, const char *text, char **end parameters)   \
	{                                                                \
		char *stop;                                              \
		NOT_NULL(text);                                          \
		type result = name(text, &stop __VA_ARGS__);             \
		reads_start(text, stop - text + 1);                      \
		if (end)                                                 \
			WRITES(end, sizeof *end), *end = stop;           \
		return result;                                           \
	}
#define WITH_BASE , int base
#define INTEGER(type, name) NUMBER(type, name, WITH_BASE, , base)

INTEGER(long, strtol) INTEGER(unsigned long, strtoul) INTEGER(long long, strtoll) INTEGER(unsigned long long, strtoull)
INTEGER(intmax_t, strtoimax) INTEGER(uintmax_t, strtoumax) NUMBER(double, strtod, , ) NUMBER(float, strtof, , )

static size_t decimal_size(const char *text)
{
	size_t size = strspn(text, " \t\n\v\f\r");
	size += text[size] == '-' || text[size] == '+';
	return size + strspn(text + size, "0123456789") + 1;
}

CHECKED(int, atoi, (const char *text), (text), NOT_NULL(text); reads_start(text, decimal_size(text)), )
CHECKED(long, atol, (const char *text), (text), NOT_NULL(text); reads_start(text, decimal_size(text)), )
CHECKED(long long, atoll, (const char *text), (text), NOT_NULL(text); reads_start(text, decimal_size(text)), )
CHECKED(char *, getenv, (const char *name), (name), reads_string(name), )

INTERCEPT(void, qsort, void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
	qsort(items, count, size, compare);
	WRITES(items, count * size);
}
