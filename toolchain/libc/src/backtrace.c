/* <execinfo.h>. The runtime walks the native stack, and has the names and lines. */
#include "port.h"

#include <execinfo.h>
#include <stdlib.h>

/* The first place that it leaves out is its own. */
noinline int backtrace(void **places, int most)
{
	int count = most > 0 ? __pnacl_call_stack((unsigned *)places, most, 1) : 0;
	return count < 0 ? 0 : count;
}

/* Takes what fits, and counts all. */
struct text {
	char *bytes;
	size_t size, length;
};

static void put(struct text *t, const char *more)
{
	for (; *more; more++, t->length++)
		if (t->length < t->size)
			t->bytes[t->length] = *more;
}

static void put_number(struct text *t, const char *prefix, unsigned number, unsigned base)
{
	char digits[11] = {0}, *first = digits + sizeof digits - 1;
	do *--first = "0123456789abcdef"[number % base];
	while (number /= base);
	put(t, prefix);
	put(t, first);
}

static void put_place(struct text *t, const void *place)
{
	struct pnacl_source source;
	for (int depth = 0, inlined = 1; inlined; depth++) {
		inlined = __pnacl_describe_place((uintptr_t)place, depth, &source);
		if (inlined < 0)
			return put_number(t, "0x", (uintptr_t)place, 16);
		put(t, source.function);
		put(t, *source.reference ? " " : *source.file ? " at " : "");
		put(t, *source.reference ? source.reference : source.file);
		if (source.line)
			put_number(t, ":", source.line, 10);
		if (source.line && source.column)
			put_number(t, ":", source.column, 10);
		if (inlined)
			put(t, ", inlined in ");
	}
}

char **backtrace_symbols(void *const *places, int count)
{
	count = count < 0 ? 0 : count;
	struct text t = {0};
	for (int i = 0; i < count && t.length < MEMORY_END; i++, t.length += sizeof(char *) + 1)
		put_place(&t, places[i]);
	char **lines = malloc(t.length);
	if (!lines)
		return 0;
	t = (struct text){(char *)lines, t.length, count * sizeof *lines};
	for (int i = 0; i < count; i++) {
		lines[i] = t.bytes + t.length;
		put_place(&t, places[i]);
		t.bytes[t.length++] = 0;
	}
	return lines;
}

/* It does not allocate, so it serves when the heap is damaged. A line that is too long is cut. */
void backtrace_symbols_fd(void *const *places, int count, int fd)
{
	char line[4096];
	for (int i = 0; i < count; i++) {
		struct text t = {line, sizeof line - 1, 0};
		put_place(&t, places[i]);
		size_t length = t.length < t.size ? t.length : t.size;
		line[length++] = '\n';
		for (ssize_t done = 0, n; (size_t)done < length; done += n)
			if ((n = write(fd, line + done, length - done)) <= 0)
				return;
	}
}
