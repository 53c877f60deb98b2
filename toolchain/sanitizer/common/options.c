/* ASAN_OPTIONS, LSAN_OPTIONS and UBSAN_OPTIONS, and the functions that give their defaults. */
#include "common.h"

#define DEFAULT(name, value) .name = value,
struct settings options = {NUMBER_OPTIONS(DEFAULT).halt_on_error = {[ASAN] = 1}};

#define ROW(name, value) {#name, &options.name},
static const struct {
	const char *name;
	int *value;
} numbers[] = {NUMBER_OPTIONS(ROW)};

/* These steer what a native runtime needs and this one does not, so scripts that set them still work. */
static const char harmless[] =
	" allocator_release_to_os_interval_ms allow_user_segv_handler color dedup_token_length detect_odr_violation disable_coredump"
	" external_symbolizer_path fast_unwind_on_fatal fast_unwind_on_malloc handle_abort handle_segv handle_sigbus handle_sigfpe"
	" handle_sigill handle_sigtrap protect_shadow_gap thread_local_quarantine_size_kb unmap_shadow_on_exit use_sigaltstack"
	" verbosity verify_asan_link_order ";

static const char *const variables[TOOL_COUNT] = {"ASAN_OPTIONS", "LSAN_OPTIONS", "UBSAN_OPTIONS"};

weak const char *__asan_default_options(void), *__lsan_default_options(void), *__ubsan_default_options(void);

static _Noreturn void refuse(enum tool tool, const char *name, const char *problem)
{
	__report_heading("ERROR: %s: %s %s\n", variables[tool], name, problem);
	__sanitizer_die(1);
}

static int number(enum tool tool, const char *name, const char *value)
{
	if (!strcmp(value, "true") || !strcmp(value, "yes"))
		return 1;
	if (!strcmp(value, "false") || !strcmp(value, "no"))
		return 0;
	char *end;
	long parsed = strtol(value, &end, 0);
	if (*end || !*value || parsed < 0)
		refuse(tool, name, "takes true, false or a number that is not negative");
	return parsed;
}

static int *find_number(enum tool tool, const char *name)
{
	for (size_t i = 0; i < COUNT(numbers); i++)
		if (!strcmp(name, numbers[i].name))
			return numbers[i].value;
	return strcmp(name, "halt_on_error") ? 0 : &options.halt_on_error[tool];
}

static bool is_harmless(const char *name)
{
	for (const char *at = harmless; (at = strstr(at + 1, name));)
		if (at[-1] == ' ' && at[strlen(name)] == ' ')
			return true;
	return false;
}

static void set(enum tool tool, const char *name, const char *value)
{
	int *field = find_number(tool, name);
	if (field) {
		*field = number(tool, name, value);
	} else if (!strcmp(name, "suppressions")) {
		options.suppressions[tool] = value;
	} else if (!strcmp(name, "log_path")) {
		options.log_path = value;
	} else if (!strcmp(name, "strip_path_prefix")) {
		options.strip_path_prefix = value;
	} else if (!strcmp(name, "help")) {
		__report("Available flags:\n\thalt_on_error\n\tlog_path\n\tstrip_path_prefix\n\tsuppressions\n");
		for (size_t i = 0; i < COUNT(numbers); i++)
			__report("\t%s\n", numbers[i].name);
	} else if (!is_harmless(name) && strcmp(value, "0") && strcmp(value, "false")) {
		__report_heading("WARNING: %s: %s has no effect here; help=1 lists the options\n", variables[tool], name);
	}
}

/* The text holds NAME=VALUE pairs. A value in quotes may hold a separator. */
static void parse(enum tool tool, char *text)
{
	static const char separators[] = " ,:\t\r\n";
	while (*(text += strspn(text, separators))) {
		char *name = text, *value = name + MIN(strcspn(name, separators), strcspn(name, "="));
		bool has_value = *value == '=' && value > name;
		*value++ = 0;
		if (!has_value)
			refuse(tool, name, "must have the form NAME=VALUE");
		if (*value != '"' && *value != '\'') {
			text = value + strcspn(value, separators);
		} else {
			char quote = *value++;
			if (!(text = strchr(value, quote)))
				refuse(tool, name, "lacks its closing quote");
		}
		if (*text)
			*text++ = 0;
		set(tool, name, value);
	}
}

/* The values stay in this, since there is no heap yet. */
static char kept[16 << 10];
static size_t used;

static char *keep(enum tool tool, size_t size)
{
	if (size > sizeof kept - used)
		refuse(tool, "the options", "are longer than 16 KiB");
	return kept + (used += size) - size;
}

static void parse_copy(enum tool tool, const char *text)
{
	if (text)
		parse(tool, strcpy(keep(tool, strlen(text) + 1), text));
}

/* A program needs no grant for these variables. A library has only what its host gives it. */
static void parse_variable(enum tool tool)
{
	int size = __pnacl_sanitizer_options(tool, 0, 0);
	if (size <= 0) {
		parse_copy(tool, getenv(variables[tool]));
		return;
	}
	char *text = keep(tool, size);
	__pnacl_sanitizer_options(tool, text, size);
	parse(tool, text);
}

weak void __lsan_do_leak_check(void);

void __read_sanitizer_options(void)
{
	static bool is_done;
	if (is_done)
		return;
	is_done = true;
	const char *(*const defaults[TOOL_COUNT])(void) = {__asan_default_options, __lsan_default_options, __ubsan_default_options};
	const bool is_linked[TOOL_COUNT] = {__asan_init, __lsan_do_leak_check, true};
	int error = errno;
	for (enum tool tool = 0; tool < TOOL_COUNT; tool++)
		if (is_linked[tool] && defaults[tool])
			parse_copy(tool, defaults[tool]());
	for (enum tool tool = 0; tool < TOOL_COUNT; tool++)
		if (is_linked[tool])
			parse_variable(tool);
	errno = error;
}
