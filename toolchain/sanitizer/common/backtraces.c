/* Backtraces, in the shape of clang's sanitizers. */
#include "common.h"

const char *__shown_path(const char *path)
{
	const char *prefix = options.strip_path_prefix, *found = prefix ? strstr(path, prefix) : 0;
	if (found)
		path = found + strlen(prefix);
	return strncmp(path, "./", 2) ? path : path + 2;
}

/* An interceptor goes by the name of the function that it stands in for. */
static const char *shown_name(const char *name)
{
	static const char prefix[] = "__interceptor_";
	static const char *const operators[][2] = {
		{"_Znw", "operator new"}, {"_Zna", "operator new[]"}, {"_Zdl", "operator delete"}, {"_Zda", "operator delete[]"}};
	if (strncmp(name, prefix, sizeof prefix - 1))
		return name;
	name += sizeof prefix - 1;
	for (size_t i = 0; i < COUNT(operators); i++)
		if (!strncmp(name, operators[i][0], 4))
			return operators[i][1];
	return name;
}

/* Returns whether the function is inlined into another. */
static bool describe(unsigned place, unsigned depth, struct pnacl_source *source)
{
	memset(source, 0, sizeof *source);
	return __pnacl_describe_place(place, depth, source) > 0;
}

static void write_position(const struct pnacl_source *source, char *text, size_t size)
{
	const char *path = *source->file ? __shown_path(source->file) : source->reference;
	if (source->line && source->column)
		snprintf(text, size, "%s:%u:%u", path, source->line, source->column);
	else if (source->line)
		snprintf(text, size, "%s:%u", path, source->line);
	else
		snprintf(text, size, "%s", path);
}

void __report_backtrace(const unsigned *places, unsigned count)
{
	struct pnacl_source source;
	char position[sizeof source.file + 32];
	for (unsigned i = 0, number = 0; i < count; i++) {
		if (!options.symbolize) {
			__report("    #%u 0x%x\n", number++, places[i]);
			continue;
		}
		for (unsigned depth = 0, more = 1; more; depth++) {
			more = describe(places[i], depth, &source);
			write_position(&source, position, sizeof position);
			__report("    #%u 0x%x%s%s%s%s\n", number++, places[i], *source.function ? " in " : "", shown_name(source.function),
				 *position ? " " : "", position);
		}
	}
	__report("%s", count ? "\n" : "    <empty stack>\n\n");
}

void __summarize_place(unsigned place, char *text, size_t size)
{
	struct pnacl_source source;
	describe(place, 0, &source);
	write_position(&source, text, size);
	size_t length = strlen(text);
	if (*source.function)
		snprintf(text + length, size - length, "%sin %s", length ? " " : "", shown_name(source.function));
}

noinline void __sanitizer_print_stack_trace(void)
{
	struct backtrace trace;
	capture(&trace, MOST_FRAMES, 0);
	__begin_report();
	__report_backtrace(trace.places, trace.count);
	__end_report();
}

/* Writes one directive of a frame's format. */
static void expand(char directive, unsigned place, unsigned number, const struct pnacl_source *source, char *text, size_t size)
{
	switch (directive) {
	case 'n': snprintf(text, size, "%u", number); break;
	case 'p': snprintf(text, size, "0x%x", place); break;
	case 'f': snprintf(text, size, "%s", shown_name(source->function)); break;
	case 'F': snprintf(text, size, "in %s", shown_name(source->function)); break;
	case 's': snprintf(text, size, "%s", __shown_path(source->file)); break;
	case 'l': snprintf(text, size, "%u", source->line); break;
	case 'c': snprintf(text, size, "%u", source->column); break;
	case 'L':
	case 'S': write_position(source, text, size); break;
	default: snprintf(text, size, "%c", directive);
	}
}

/* Each inlined frame gets a string, and an empty one ends the list. */
void __sanitizer_symbolize_pc(void *pc, const char *format, char *text, size_t size)
{
	if (!size)
		return;
	struct pnacl_source source;
	char *last = text + size - 1;
	for (unsigned depth = 0, more = 1; more && text < last; depth++) {
		more = describe((uintptr_t)pc, depth, &source);
		for (const char *at = format; *at && text < last; at++) {
			if (*at == '%' && at[1]) {
				expand(*++at, (uintptr_t)pc, depth, &source, text, last - text + 1);
				text += strlen(text);
			} else {
				*text++ = *at;
			}
		}
		if (text < last)
			*text++ = 0;
	}
	*text = 0;
}
