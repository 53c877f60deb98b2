/* printf and scanf. A format that numbers its arguments, as in %1$s, is checked only up to there. */
#include "interceptors.h"

#include <stdarg.h>

/* Reads a length modifier. Returns the size of the integer that it names. */
static size_t read_modifier(const char **format, bool *is_long)
{
	const char *at = *format;
	size_t length = strspn(at, "hlLqjzt");
	*format += length;
	*is_long = length && strchr("lL", *at);
	if (!length)
		return sizeof(int);
	if (*at == 'h')
		return length > 1 ? sizeof(char) : sizeof(short);
	return length > 1 || strchr("Lqj", *at) ? sizeof(long long) : sizeof(long);
}

static size_t read_digits(const char **format)
{
	size_t number = 0;
	for (; **format >= '0' && **format <= '9'; ++*format)
		number = number * 10 + (**format - '0');
	return number;
}

/* What one directive does to memory. */
struct effect {
	const void *start;
	size_t size;
	enum access access;
};

static size_t string_size(const void *text, bool is_wide, size_t limit)
{
	if ((uintptr_t)text < PAGE_SIZE)
		return text && limit; /* a null pointer is printed as a word */
	size_t length = is_wide ? wcsnlen(text, MIN(limit, MEMORY_END)) : strnlen(text, limit);
	return MIN(length + 1, limit) * (is_wide ? sizeof(wchar_t) : 1);
}

/* Moves past the next directive. Returns false if there is none that can be followed. */
static bool next_printed(const char **format, va_list *arguments, struct effect *effect)
{
	const char *at = strchr(*format, '%');
	if (!at)
		return false;
	at += 1 + strspn(at + 1, "-+ #0'");
	if (*at == '*')
		at++, (void)va_arg(*arguments, int);
	read_digits(&at);
	size_t limit = SIZE_MAX;
	if (*at == '.' && *++at == '*') {
		int precision = va_arg(*arguments, int);
		at++, limit = precision < 0 ? SIZE_MAX : (size_t)precision;
	} else if (at[-1] == '.') {
		limit = read_digits(&at);
	}
	bool is_long;
	size_t size = read_modifier(&at, &is_long);
	*format = at + 1;
	*effect = (struct effect){0};
	switch (*at) {
	case 's':
	case 'S':
		effect->start = va_arg(*arguments, void *);
		effect->size = string_size(effect->start, is_long || *at == 'S', limit);
		return true;
	case 'n':
		*effect = (struct effect){va_arg(*arguments, void *), size, WRITE};
		return true;
	case '%':
	case 'm':
		return true;
	}
	if (!*at || !strchr("diouxXcCpeEfFgGaA", *at))
		return false;
	if (strchr("eEfFgGaA", *at))
		(void)va_arg(*arguments, double);
	else if (size == sizeof(long long))
		(void)va_arg(*arguments, long long);
	else
		(void)va_arg(*arguments, int);
	return true;
}

static always_inline void check_printed(const char *format, va_list arguments)
{
	va_list rest;
	va_copy(rest, arguments);
	reads_string(format);
	for (struct effect effect; next_printed(&format, &rest, &effect);)
		check_range(effect.start, effect.size, effect.access);
	va_end(rest);
}

/* The same for scanf, which has assigned only `*left` more values. */
static bool next_scanned(const char **format, va_list *arguments, int *left, struct effect *effect)
{
	const char *at = strchr(*format, '%');
	if (!at)
		return false;
	bool is_long, is_skipped = *++at == '*';
	at += is_skipped;
	size_t width = read_digits(&at);
	bool allocates = *at == 'm';
	at += allocates;
	size_t size = read_modifier(&at, &is_long), unit = is_long ? sizeof(wchar_t) : 1;
	char conversion = *at;
	if (conversion == '[') {
		at += 1 + (at[1] == '^');
		at = *at ? strchr(at + 1, ']') : 0;
	}
	if (!at || !conversion || !strchr("%diouxXpneEfFgGaAcs[", conversion))
		return false;
	*format = at + 1;
	*effect = (struct effect){.access = WRITE};
	if (conversion == '%' || is_skipped)
		return true;
	if (conversion != 'n' && --*left < 0)
		return false;
	effect->start = va_arg(*arguments, void *);
	if (allocates)
		effect->size = sizeof(void *);
	else if (conversion == 'c')
		effect->size = (width ?: 1) * unit;
	else if (conversion == 's' || conversion == '[')
		effect->size = string_size(effect->start, is_long, SIZE_MAX);
	else
		effect->size = !strchr("eEfFgGaA", conversion) ? size : is_long ? sizeof(double) : sizeof(float);
	return true;
}

static always_inline void check_scanned(const char *format, va_list arguments, int assigned)
{
	for (struct effect effect; assigned >= 0 && next_scanned(&format, &arguments, &assigned, &effect);)
		check_range(effect.start, effect.size, effect.access);
}

/* Defines the function and its twin that takes a va_list. The parameters end with the format. */
#define TWINS(name, parameters, call, before, after)                     \
	INTERCEPT(int, v##name, EXPAND parameters, va_list arguments)    \
	{                                                                \
		before;                                                  \
		int result = v##name(EXPAND call, arguments);            \
		after;                                                   \
		return result;                                           \
	}                                                                \
	INTERCEPT(int, name, EXPAND parameters, ...)                     \
	{                                                                \
		va_list arguments;                                       \
		va_start(arguments, format);                             \
		before;                                                  \
		int result = v##name(EXPAND call, arguments);            \
		after;                                                   \
		va_end(arguments);                                       \
		return result;                                           \
	}

#define PRINTS check_printed(format, arguments)

TWINS(printf, (const char *format), (format), PRINTS, )
TWINS(fprintf, (FILE * file, const char *format), (file, format), READS(file, 1); PRINTS, )
TWINS(dprintf, (int fd, const char *format), (fd, format), PRINTS, )
TWINS(sprintf, (char *to, const char *format), (to, format), PRINTS, if (result >= 0) WRITES(to, result + 1u))
TWINS(snprintf, (char *to, size_t room, const char *format), (to, room, format), PRINTS, if (result >= 0) WRITES(to, MIN(result + 1u, room)))
TWINS(asprintf, (char **to, const char *format), (to, format), WRITES(to, sizeof *to); PRINTS, )

#define WILL_SCAN va_list targets; va_copy(targets, arguments); reads_string(format)
#define SCANNED check_scanned(format, targets, result); va_end(targets)

TWINS(scanf, (const char *format), (format), WILL_SCAN, SCANNED)
TWINS(fscanf, (FILE * file, const char *format), (file, format), READS(file, 1); WILL_SCAN, SCANNED)
TWINS(sscanf, (const char *text, const char *format), (text, format), NOT_NULL(text); reads_start(text, 1); WILL_SCAN, SCANNED)
