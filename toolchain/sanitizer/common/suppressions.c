/* Suppressions: lines of the form KIND:PATTERN, from a file or from a function of the program. */
#include "common.h"

#include <fcntl.h>

weak const char *__asan_default_suppressions(void), *__lsan_default_suppressions(void), *__ubsan_default_suppressions(void);

static struct suppression *rules[TOOL_COUNT];

static _Noreturn void refuse(const char *problem, const char *subject, const char *hint)
{
	__report_heading("ERROR: %s '%s'%s\n", problem, subject, hint);
	__sanitizer_die(1);
}

static void *resize(void *block, size_t size)
{
	if (!(block = __libc_realloc(block, size)))
		refuse("no memory is left for", "suppressions", "");
	return block;
}

static void parse(enum tool tool, char *text)
{
	if (!strncmp(text, "\xef\xbb\xbf", 3))
		text += 3;
	for (char *rest, *line = strtok_r(text, "\r\n", &rest); line; line = strtok_r(0, "\r\n", &rest)) {
		line += strspn(line, " \t");
		for (char *end = line + strlen(line); end > line && (end[-1] == ' ' || end[-1] == '\t');)
			*--end = 0;
		if (!*line || *line == '#')
			continue;
		char *colon = strchr(line, ':');
		if (!colon || !colon[1])
			refuse("failed to parse the suppression", line, "; the form is KIND:PATTERN");
		*colon = 0;
		struct suppression *rule = resize(0, sizeof *rule);
		*rule = (struct suppression){.next = rules[tool], .kind = line, .pattern = colon + 1};
		rules[tool] = rule;
	}
}

static char *read_file(const char *path)
{
	enum { STEP = 64 << 10 };
	int fd = __pnacl_open(AT_FDCWD, path, O_RDONLY | O_CLOEXEC, 0), got = fd;
	char *text = 0;
	for (size_t size = 0; got >= 0; size += got) {
		text = resize(text, size + STEP + 1);
		if (!(got = __pnacl_read(fd, text + size, STEP))) {
			__pnacl_close(fd);
			text[size] = 0;
			return text;
		}
	}
	refuse("failed to read suppressions file", path, "; it must exist, and its folder must be granted, as with --read-only-dir");
}

struct suppression *__suppressions(enum tool tool)
{
	static bool is_read[TOOL_COUNT];
	const char *(*const defaults[TOOL_COUNT])(void) = {
		__asan_default_suppressions, __lsan_default_suppressions, __ubsan_default_suppressions};
	if (!is_read[tool]) {
		is_read[tool] = true;
		const char *text = defaults[tool] ? defaults[tool]() : 0, *path = options.suppressions[tool];
		if (text)
			parse(tool, strcpy(resize(0, strlen(text) + 1), text));
		if (path && *path)
			parse(tool, read_file(path));
	}
	return rules[tool];
}

/* A pattern matches anywhere in a name, unless ^ or $ ties it to an end. A * stands for anything. */
static bool matches(const char *pattern, const char *name)
{
	bool is_tied = *pattern == '^';
	const char *star = is_tied ? 0 : pattern, *resume = name;
	for (pattern += is_tied; *pattern && (*pattern != '$' || pattern[1] || *name);) {
		if (*pattern == '*')
			star = ++pattern, resume = name;
		else if (*pattern == *name)
			pattern++, name++;
		else if (star && *resume)
			pattern = star, name = ++resume;
		else
			return false;
	}
	return true;
}

struct suppression *__suppress_name(enum tool tool, const char *kind, const char *name)
{
	for (struct suppression *rule = __suppressions(tool); rule && *name; rule = rule->next)
		if (!strcmp(rule->kind, kind) && matches(rule->pattern, name))
			return rule;
	return 0;
}

struct suppression *__suppress_places(enum tool tool, const char *kind, const unsigned *places, unsigned count)
{
	struct suppression *rule = 0;
	struct pnacl_source source;
	for (unsigned i = 0; i < count && __suppressions(tool); i++)
		for (int depth = 0, more = 1; more && (more = __pnacl_describe_place(places[i], depth, &source)) >= 0; depth++)
			if ((rule = __suppress_name(tool, kind, source.function) ?: __suppress_name(tool, kind, source.file)))
				return rule;
	return 0;
}
