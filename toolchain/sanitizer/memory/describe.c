/* What a report says about an address: the block, frame or variable that it is in or near. */
#include "memory.h"

static void report_trace(const struct trace *trace)
{
	__report_backtrace(trace ? trace->places : 0, trace ? trace->count : 0);
}

/* A freed block's record lies where code that is not instrumented may have written. */
static bool is_record(const void *record)
{
	const struct span *span = (uintptr_t)record < SHADOW_START ? &__spans[(uintptr_t)record / PAGE_SIZE] : 0;
	return record == &__first_thread || (span && span->size && !span->chunk_size);
}

void __describe_thread(struct thread *thread)
{
	for (; thread && thread->number && thread->described_in != __error_count; thread = thread->parent) {
		thread->described_in = __error_count;
		if (thread->parent) {
			__report("Thread T%u created by T%u here:\n", thread->number, thread->parent->number);
			report_trace(thread->creation);
		} else {
			__report("Thread T%u created by unknown thread\n", thread->number);
		}
	}
}

static void report_distance(uintptr_t address, size_t size, uintptr_t start, uintptr_t end)
{
	if (address < start)
		__report("0x%08zx is located %zu bytes before", address, start - address);
	else if (address + size > end)
		__report("0x%08zx is located %zu bytes after", MAX(address, end), MAX(address, end) - end);
	else
		__report("0x%08zx is located %zu bytes inside of", address, address - start);
}

/* An address in a redzone belongs to a live block rather than a freed one, and otherwise to the nearer. */
static struct chunk *nearest_chunk(uintptr_t address)
{
	const struct span *span = address < SHADOW_START ? &__spans[address / PAGE_SIZE] : 0;
	if (!span || !span->chunk_size)
		return 0;
	struct chunk *right = __chunk_at(MAX(address, span->start + SPAN_MARGIN)), *left = 0;
	if (right && address >= block_of(right))
		return right;
	for (uintptr_t at = right ? (uintptr_t)right - 1 : address; !left && at > span->start && address - at < 4096; at -= GRANULE)
		left = __chunk_at(at);
	if (!left || !right)
		return left ?: right;
	if (left->state != right->state)
		return left->state == LIVE ? left : right;
	return address - (block_of(left) + left->size) < block_of(right) - address ? left : right;
}

static void report_event(const char *what, const struct thread *thread, const struct trace *trace)
{
	if (is_record(thread))
		__report("%s by thread T%u here:\n", what, thread->number);
	else
		__report("%s by an unknown thread here:\n", what);
	report_trace(is_record(trace) && trace->count <= MOST_FRAMES ? trace : 0);
}

static bool describe_block(uintptr_t address, size_t size)
{
	struct chunk *c = nearest_chunk(address);
	if (!c)
		return false;
	struct remains remains = c->state == DEAD ? *remains_of(c) : (struct remains){0};
	report_distance(address, size, block_of(c), block_of(c) + shown_size(c));
	__report(" %zu-byte region [0x%08zx,0x%08zx)\n", shown_size(c), block_of(c), block_of(c) + shown_size(c));
	if (c->state == DEAD)
		report_event("freed", remains.thread, remains.trace);
	report_event(c->state == DEAD ? "previously allocated" : "allocated", c->thread, c->trace);
	__describe_thread(this_thread());
	__describe_thread(is_record(remains.thread) ? remains.thread : 0);
	__describe_thread(is_record(c->thread) ? c->thread : 0);
	return true;
}

static bool describe_globals(uintptr_t address, size_t size)
{
	enum { NEAR = 64 };
	bool found = false;
	for (const struct globals *list = __globals; list; list = list->next) {
		for (const struct global *g = list->first + list->count; g-- > list->first;) {
			if (!g->size_with_redzone || address + NEAR <= g->start || address >= g->start + g->size_with_redzone)
				continue;
			report_distance(address, size, g->start, g->start + g->size);
			__report(" global variable '%s' defined in '%s' (0x%08zx) of size %zu\n", g->name, __shown_path(g->position ?: g->module),
				 g->start, g->size);
			found = true;
		}
	}
	return found;
}

struct variable {
	size_t start, end;
	const char *name; /* with ":LINE" after it, if that is known */
	int name_length;
};

/* LLVM's pass writes their count, and then the offset, size, length of name and name of each. */
static struct variable next_variable(char **text)
{
	struct variable v = {.start = strtoul(*text, text, 10)};
	v.end = v.start + strtoul(*text, text, 10);
	v.name_length = strtoul(*text, text, 10);
	v.name = *text + 1;
	*text += 1 + v.name_length;
	return v;
}

/* An access between two variables counts against the nearer. */
static const char *relation(size_t start, size_t end, struct variable v, size_t previous_end, size_t next_start)
{
	if (start < v.start) {
		if (end > v.start)
			return "partially underflows";
		return start >= previous_end && start - previous_end >= v.start - end ? "underflows" : 0;
	}
	if (end <= v.end)
		return "is inside";
	if (start < v.end)
		return "partially overflows";
	return end <= next_start && next_start - end >= start - v.end ? "overflows" : 0;
}

static void describe_variables(const struct frame *frame, size_t offset, size_t size)
{
	char *text;
	size_t count = strtoul(frame->variables, &text, 10), previous_end = 0;
	__report("  This frame has %zu object(s):\n", count);
	for (struct variable v = next_variable(&text), next; count--; previous_end = v.end, v = next) {
		next = count ? next_variable(&text) : (struct variable){.start = SIZE_MAX};
		const char *colon = memchr(v.name, ':', v.name_length), *how = relation(offset, offset + size, v, previous_end, next.start);
		__report("    [%zu, %zu) '%.*s'", v.start, v.end, colon ? (int)(colon - v.name) : v.name_length, v.name);
		if (colon)
			__report(" (line %d)", atoi(colon + 1));
		if (how)
			__report(" <== Memory access at offset %zu %s this variable", offset, how);
		__report("\n");
	}
}

static bool describe_stack(uintptr_t address, size_t size)
{
	struct thread *thread;
	const struct frame *frame = __find_frame(address, &thread);
	if (!thread)
		return false;
	__report("Address 0x%08zx is located in stack of thread T%u", address, thread->number);
	if (frame) {
		const char *position = frame->function + strlen(frame->function) + 1;
		__report(" at offset %zu in frame\n    #0 0x%08zx in %s%s%s\n\n", address - (uintptr_t)frame, (uintptr_t)frame, frame->function,
			 *position ? " " : "", __shown_path(position));
		describe_variables(frame, address - (uintptr_t)frame, size);
	} else {
		__report("\n");
	}
	__describe_thread(thread);
	return true;
}

void __describe_address(uintptr_t address, size_t size)
{
	if (!describe_globals(address, size) && !describe_stack(address, size) && !describe_block(address, size))
		__report("Address 0x%08zx is a wild pointer inside of access range of size 0x%08zx.\n", address, size);
}

void __asan_describe_address(void *address)
{
	__begin_report();
	__describe_address((uintptr_t)address, 1);
	__end_report();
}

void __describe_shadow(uintptr_t address)
{
	enum { ROW = 16, ROW_SPAN = ROW * GRANULE, ROWS_AROUND = 5 };
	static const struct { const char *title; enum poison poison; } legend[] = {
		{"Heap left redzone:", AROUND_BLOCK}, {"Freed heap region:", FREED}, {"Stack left redzone:", LEFT_OF_FRAME},
		{"Stack mid redzone:", WITHIN_FRAME}, {"Stack right redzone:", RIGHT_OF_FRAME}, {"Stack after return:", RETURNED},
		{"Stack use after scope:", OUT_OF_SCOPE}, {"Global redzone:", AROUND_GLOBAL}, {"Global init order:", NOT_YET_CONSTRUCTED},
		{"Poisoned by user:", BY_USER}, {"Container overflow:", SPARE_CAPACITY}, {"Left alloca redzone:", LEFT_OF_ALLOCA},
		{"Right alloca redzone:", RIGHT_OF_ALLOCA}};
	uintptr_t own_row = round_down(address, ROW_SPAN);
	const uint8_t *guilty = shadow_of(address);
	__report("Shadow bytes around the buggy address:\n");
	for (int i = -ROWS_AROUND; i <= ROWS_AROUND; i++) {
		uintptr_t row = own_row + i * ROW_SPAN;
		if (!has_shadow(row))
			continue;
		char text[3 * ROW + 1];
		const uint8_t *first = shadow_of(row);
		for (int k = 0; k < ROW; k++)
			sprintf(text + 3 * k, "%c%02x", first + k == guilty ? '[' : k && first + k - 1 == guilty ? ']' : ' ', first[k]);
		__report("%s0x%08zx:%s%s\n", i ? "  " : "=>", row, text, first + ROW - 1 == guilty ? "]" : "");
	}
	if (!options.print_legend)
		return;
	__report("Shadow byte legend (one shadow byte represents 8 application bytes):\n"
		 "  Addressable:           00\n  Partially addressable: 01 02 03 04 05 06 07\n");
	for (size_t i = 0; i < COUNT(legend); i++)
		__report("  %-24s %02x\n", legend[i].title, legend[i].poison);
}
