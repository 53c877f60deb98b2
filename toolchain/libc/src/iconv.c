/* iconv with glibc's suffixes //TRANSLIT and //IGNORE, over musl's conversions; see muslEdits. */
#include "port.h"

#include <iconv.h>
#include <stdlib.h>
#include <strings.h>

/* What musl stopped at with EILSEQ: a character that the target lacks, or 0 for bad input; and its bytes. */
enum { CHARACTER, LENGTH };

hidden iconv_t __iconv_open(const char *to, const char *from);
hidden size_t __iconv(iconv_t, char **restrict, size_t *restrict, char **restrict, size_t *restrict, unsigned stop[2]);
hidden int __iconv_close(iconv_t);

struct conversion {
	iconv_t plain, from_utf8; /* the second has no state, so it is never closed */
	int transliterates, ignores;
};

enum { NAME_SIZE = 64 };

/* Copies the part before any suffix, and returns the rest. */
static const char *split_name(const char *given, char name[NAME_SIZE])
{
	size_t length = strcspn(given, "/");
	strlcpy(name, given, length < NAME_SIZE ? length + 1 : NAME_SIZE);
	if (!strcasecmp(name, "ANSI_X3.4-1968"))
		strcpy(name, "ASCII");
	return given + length;
}

iconv_t iconv_open(const char *to, const char *from)
{
	char to_name[NAME_SIZE], from_name[NAME_SIZE];
	const char *suffixes = split_name(to, to_name);
	split_name(from, from_name);
	struct conversion *c = malloc(sizeof *c);
	if (!c || (c->plain = __iconv_open(to_name, from_name)) == (iconv_t)-1) {
		free(c);
		return (iconv_t)-1;
	}
	c->from_utf8 = __iconv_open(to_name, "UTF-8");
	c->transliterates = !!strcasestr(suffixes, "TRANSLIT");
	c->ignores = !!strcasestr(suffixes, "IGNORE");
	return c;
}

int iconv_close(iconv_t descriptor)
{
	struct conversion *c = descriptor;
	if (descriptor == (iconv_t)-1)
		return __syscall_ret(-EBADF);
	__iconv_close(c->plain);
	free(c);
	return 0;
}

/* The letters from U+00C0 to U+017F without their marks. */
static const char plain_letters[] =
	"AAAAAA?CEEEEIIIIDNOOOOOxOUUUUY??aaaaaa?ceeeeiiiidnooooo/ouuuuy?y"
	"AaAaAaCcCcCcCcDdDdEeEeEeEeEeGgGgGgGgHhHhIiIiIiIiIi??JjKkqLlLlLlL"
	"lLlNnNnNn?NnOoOoOo??RrRrRrSsSsSsSsTtTtTtUuUuUuUuUuUuWwYyYZzZzZzs";

static const struct {
	unsigned short character;
	char text[6];
} spellings[] = {
	{0xa0, " "}, {0xa1, "!"}, {0xa2, "c"}, {0xa3, "GBP"}, {0xa5, "JPY"}, {0xa6, "|"}, {0xa9, "(C)"}, {0xaa, "a"},
	{0xab, "<<"}, {0xac, "!"}, {0xad, "-"}, {0xae, "(R)"}, {0xb1, "+/-"}, {0xb2, "2"}, {0xb3, "3"}, {0xb4, "'"},
	{0xb5, "u"}, {0xb7, "."}, {0xb8, ","}, {0xb9, "1"}, {0xba, "o"}, {0xbb, ">>"}, {0xbc, " 1/4 "}, {0xbd, " 1/2 "},
	{0xbe, " 3/4 "}, {0xc6, "AE"}, {0xde, "TH"}, {0xdf, "ss"}, {0xe6, "ae"}, {0xfe, "th"}, {0x132, "IJ"},
	{0x133, "ij"}, {0x149, "'n"}, {0x152, "OE"}, {0x153, "oe"}, {0x218, "S"}, {0x219, "s"}, {0x21a, "T"}, {0x21b, "t"},
	{0x2002, " "}, {0x2003, " "}, {0x2009, " "}, {0x200b, ""}, {0x2010, "-"}, {0x2011, "-"}, {0x2012, "-"},
	{0x2013, "-"}, {0x2014, "--"}, {0x2018, "'"}, {0x2019, "'"}, {0x201a, ","}, {0x201c, "\""}, {0x201d, "\""},
	{0x201e, ",,"}, {0x2020, "+"}, {0x2022, "o"}, {0x2026, "..."}, {0x202f, " "}, {0x2039, "<"}, {0x203a, ">"},
	{0x20ac, "EUR"}, {0x2122, "(TM)"}, {0x2190, "<-"}, {0x2192, "->"}, {0x2212, "-"}, {0x2260, "!="}, {0x2264, "<="},
	{0x2265, ">="}, {0xfb00, "ff"}, {0xfb01, "fi"}, {0xfb02, "fl"}, {0xfeff, ""},
};

/* Returns the length of the nearest text in ASCII. */
static size_t transliterate(unsigned character, const char **text)
{
	for (size_t i = 0; i < sizeof spellings / sizeof *spellings; i++)
		if (spellings[i].character == character)
			return strlen(*text = spellings[i].text);
	*text = character - 0xc0 < sizeof plain_letters - 1 ? plain_letters + (character - 0xc0) : "?";
	return character < 0x300 || character > 0x36f; /* a combining mark is dropped */
}

/* Writes all of it, or nothing. */
static int write_nearest(const struct conversion *c, unsigned character, char **out, size_t *room)
{
	const char *text;
	char *next = *out;
	size_t length = transliterate(character, &text), left = *room;
	if (__iconv(c->from_utf8, (char **)&text, &length, &next, &left, (unsigned[2]){0}) == (size_t)-1)
		return -1;
	*out = next, *room = left;
	return 0;
}

size_t iconv(iconv_t descriptor, char **restrict in, size_t *restrict left, char **restrict out, size_t *restrict room)
{
	const struct conversion *c = descriptor;
	size_t inexact = 0;
	unsigned stop[2];
	if (descriptor == (iconv_t)-1)
		return __syscall_ret(-EBADF);
	for (int skipped = 0;; *in += stop[LENGTH], *left -= stop[LENGTH]) {
		size_t result = __iconv(c->plain, in, left, out, room, stop);
		if (result != (size_t)-1) /* like glibc, report what was skipped once the rest is converted */
			return skipped ? (size_t)__syscall_ret(-EILSEQ) : inexact + result;
		if (errno != EILSEQ)
			return -1;
		if (stop[CHARACTER] && c->transliterates) {
			if (write_nearest(c, stop[CHARACTER], out, room))
				return -1;
			inexact++;
		} else if (!(skipped = c->ignores)) {
			return -1;
		}
	}
}
