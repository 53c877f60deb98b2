/* Time zones. musl does the arithmetic; this file decides what TZ means. On its own musl takes
   the name "GB-Eire" for a rule, finds summer all year in "EST5EDT", and gives UTC in silence
   for what it does not know. muslEdits makes it call here, under its lock. */
#include "port.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdlib.h>

/* Sets of strings that stay for good. */
static struct kept {
	struct kept *next;
	char text[];
} *abbreviations, *refused;

static const char *find(const struct kept *set, const char *text)
{
	while (set && strcmp(set->text, text))
		set = set->next;
	return set ? set->text : 0;
}

static const char *keep(struct kept **set, const char *text)
{
	struct kept *new = __libc_malloc(sizeof *new + strlen(text) + 1);
	if (!new)
		return text;
	new->next = *set;
	*set = new;
	return strcpy(new->text, text);
}

static void warn_once(const char *zone, const char *cause)
{
	if (find(refused, zone))
		return;
	keep(&refused, zone);
	const char *texts[] = {"pnacl: warning: local time is UTC, since the time zone \"", zone, "\" ", cause, "\n"};
	struct pnacl_iovec parts[5];
	for (int i = 0; i < 5; i++)
		parts[i] = (struct pnacl_iovec){(uintptr_t)texts[i], strlen(texts[i])};
	__pnacl_writev(2, parts, 5);
}

static int skip(const char **text, int character)
{
	return **text == character ? ++*text, 1 : 0;
}

static int skip_abbreviation(const char **text)
{
	int quoted = skip(text, '<'), length = 0;
	for (; isalpha(**text) || (quoted && (isdigit(**text) || **text == '+' || **text == '-')); ++*text)
		length++;
	return length >= 3 && (!quoted || skip(text, '>'));
}

static int skip_number(const char **text, int least, int most)
{
	const char *start = *text;
	int value = 0;
	for (; isdigit(**text) && value <= most; ++*text)
		value = value * 10 + **text - '0';
	return *text > start && value >= least && value <= most;
}

static int skip_time(const char **text, int most_hours)
{
	if (!skip(text, '-'))
		skip(text, '+');
	int valid = skip_number(text, 0, most_hours);
	for (int i = 0; i < 2 && valid && skip(text, ':'); i++)
		valid = skip_number(text, 0, 59);
	return valid;
}

static int skip_change(const char **text)
{
	int valid = skip(text, ',');
	if (skip(text, 'M'))
		valid &= skip_number(text, 1, 12) && skip(text, '.') && skip_number(text, 1, 5) && skip(text, '.') && skip_number(text, 0, 6);
	else
		valid &= skip_number(text, skip(text, 'J'), 365);
	return valid && (!skip(text, '/') || skip_time(text, 167));
}

/* Returns what a POSIX rule lacks for musl, or null if text is no rule. Summer time without dates
   follows the United States, as in glibc. */
static const char *end_of_rule(const char *text)
{
	if (!strcmp(text, "UTC") || !strcmp(text, "GMT"))
		return "";
	if (!skip_abbreviation(&text) || !skip_time(&text, 24))
		return 0;
	if (!*text)
		return "";
	if (!skip_abbreviation(&text) || (*text && *text != ',' && !skip_time(&text, 24)))
		return 0;
	if (!*text)
		return ",M3.2.0,M11.1.0";
	return skip_change(&text) && skip_change(&text) && !*text ? "" : 0;
}

enum { HEADER_SIZE = 44, LEAP_SECONDS = 28 };

static int read_header(const char *path, unsigned char header[HEADER_SIZE])
{
	int fd = __pnacl_open(AT_FDCWD, path, O_RDONLY | O_NONBLOCK, 0);
	if (fd < 0)
		return 0;
	int length = __pnacl_pread(fd, header, HEADER_SIZE, 0);
	__pnacl_close(fd);
	return length == HEADER_SIZE && !memcmp(header, "TZif", 4);
}

static int join(char text[PATH_MAX], const char *a, const char *b, const char *c)
{
	return strlen(a) + strlen(b) + strlen(c) < PATH_MAX && strcat(strcat(strcpy(text, a), b), c);
}

static int find_file(char path[PATH_MAX], const char *zone, unsigned char header[HEADER_SIZE])
{
	const char *folder = getenv("TZDIR");
	if (*zone == '/' || *zone == '.')
		return join(path, zone, "", "") && read_header(path, header);
	return (folder && *folder == '/' && join(path, folder, "/", zone) && read_header(path, header)) ||
	       (join(path, "/usr/share/zoneinfo/", zone, "") && read_header(path, header));
}

/* Gives the path of a zone's file, a whole rule, or "" for UTC. */
hidden const char *__zone_setting(void)
{
	static char setting[PATH_MAX], meaning[PATH_MAX];
	char *zone = getenv("TZ");
	if (!zone || !*(zone += *zone == ':'))
		return zone;
	if (!strncmp(zone, setting, sizeof setting - 1))
		return meaning;
	strncpy(setting, zone, sizeof setting - 1);

	unsigned char header[HEADER_SIZE];
	const char *end = end_of_rule(zone), *cause = "is no rule, and no file of /usr/share/zoneinfo: check TZ, or install tzdata";
	if (*zone == '/' || *zone == '.')
		cause = "is no zone's file that the program may read: grant its directory, or set TZ to a name such as Europe/Paris";
	if (find_file(meaning, zone, header)) {
		if (!memcmp(header + LEAP_SECONDS, &(uint32_t){0}, 4))
			return meaning;
		cause = "counts leap seconds, which time_t does not: drop \"right/\" from TZ";
	} else if (end && join(meaning, zone, end, "")) {
		return meaning;
	}
	warn_once(zone, cause);
	return strcpy(meaning, "");
}

hidden const unsigned char *__map_zone(const char *path, size_t *size)
{
	const unsigned char *map = __map_file(path, size);
	if (!map && getenv("TZ"))
		warn_once(path, "cannot be loaded: the program is out of memory");
	return map;
}

/* A struct tm keeps its tm_zone when TZ changes, while musl's strings do not last. */
hidden const char *__keep_abbreviation(const char *text)
{
	return find(abbreviations, text) ?: keep(&abbreviations, text);
}

/* A program need not set tm_zone, so strftime follows only a pointer that it knows. */
hidden int __is_abbreviation(const char *pointer)
{
	const struct kept *known = abbreviations;
	while (known && known->text != pointer)
		known = known->next;
	return known != 0;
}
