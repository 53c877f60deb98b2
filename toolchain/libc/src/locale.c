/* Which names of locales are accepted. musl takes any, and gives each the rules of C.UTF-8. */
#include "port.h"

#include <locale.h>
#include <stdlib.h>
#include <strings.h>

static int is_utf8(const char *name)
{
	const char *dot = strchr(name, '.'), *encoding = dot ? dot + 1 : name;
	size_t length = strcspn(encoding, "@");
	return (length == 5 && !strncasecmp(encoding, "UTF-8", 5)) || (length == 4 && !strncasecmp(encoding, "UTF8", 4));
}

static int is_value_of(const char *variable, const char *name)
{
	const char *value = getenv(variable);
	return value && !strcmp(value, name);
}

/* The locale lock is held, so this cannot use stdio. */
static void warn_once(const char *name)
{
	static int warned;
	const char *parts[] = {"pnacl: warning: there is no locale ", name, "; using C.UTF-8, with C's numbers, dates and sorting\n"};
	for (size_t i = 0; !warned && i < sizeof parts / sizeof *parts; i++)
		__pnacl_write(2, parts[i], strlen(parts[i]));
	warned = 1;
}

/* `variable` is the one that names the locale of this category. Refusing a name for UTF-8 would
   leave most programs that ask for one in ASCII, since they do not look at the result. */
hidden int __accept_locale(int category, const char *variable, const char *name)
{
	if (!strcmp(name, "C") || !strcmp(name, "POSIX") || category == LC_MESSAGES)
		return 1;
	int inherited = is_value_of("LC_ALL", name) || is_value_of(variable, name) || is_value_of("LANG", name);
	if (!is_utf8(name) && !inherited) {
		errno = ENOENT;
		return 0;
	}
	int has_language = strchr(name, '.') && name[0] != '.' && strncmp(name, "C.", 2);
	int is_quiet = category == LC_CTYPE || !has_language || (inherited && !strncmp(name, "en_", 3));
	if (!is_utf8(name) || !is_quiet)
		warn_once(name);
	return 1;
}
