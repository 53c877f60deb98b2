/* The shadow memory, and the pages that the runtime takes for itself. The shadow lies just below the arguments. Spans
   come from the top of what is left, where few of a program's numbers look like addresses and so hide a leak. */
#include "memory.h"

_Static_assert((int)SHADOW_END == ARGUMENTS_START, "");

struct span __spans[PAGE_COUNT];
volatile int __sanitizer_lock[1];

typedef uint8_t __attribute__((__vector_size__(16), __aligned__(1), __may_alias__)) bytes16;
typedef uint32_t __attribute__((__aligned__(1), __may_alias__)) bytes4;

/* This does not call memset, since the program may have an instrumented one of its own. */
static void fill(uint8_t *at, size_t count, uint8_t shadow)
{
	uint8_t *end = at + count;
	if (count >= 16) {
		for (; at < end - 16; at += 16)
			*(bytes16 *)at = (bytes16){0} + shadow;
		*(bytes16 *)(end - 16) = (bytes16){0} + shadow;
	} else if (count >= 4) {
		size_t middle = count / 8 * 4;
		*(bytes4 *)at = *(bytes4 *)(at + middle) = *(bytes4 *)(end - 4 - middle) = *(bytes4 *)(end - 4) = shadow * 0x01010101u;
	} else if (count) {
		at[0] = at[count / 2] = end[-1] = shadow;
	}
}

void __fill_shadow(uintptr_t address, size_t size, uint8_t shadow)
{
	fill(shadow_of(address), (size + GRANULE - 1) / GRANULE, shadow);
}

void __unpoison(uintptr_t address, size_t size)
{
	fill(shadow_of(address), size / GRANULE, 0);
	if (size % GRANULE)
		*shadow_of(address + size) = size % GRANULE;
}

/* Fresh pages take the place of a large range's shadow, so that memory which was never used costs none. */
void __sanitizer_forget(uintptr_t address, size_t size)
{
	uint8_t *start = shadow_of(address + GRANULE - 1), *end = shadow_of(address + size);
	uint8_t *first = (uint8_t *)round_up((uintptr_t)start, PAGE_SIZE), *last = (uint8_t *)round_down((uintptr_t)end, PAGE_SIZE);
	if (first < last && !__pnacl_map(first, last - first, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) {
		fill(start, first - start, 0);
		start = last;
	}
	if (start < end)
		fill(start, end - start, 0);
}

size_t __usable_prefix(uintptr_t address, size_t size)
{
	if (!size || !has_shadow(address))
		return 0;
	uintptr_t limit = address < SHADOW_START ? SHADOW_START : MEMORY_END, end = address + MIN(size, limit - address);
	const uint8_t *at = shadow_of(address), *last = shadow_of(end - 1);
	while (last - at >= 16 && !(((bytes4 *)at)[0] | ((bytes4 *)at)[1] | ((bytes4 *)at)[2] | ((bytes4 *)at)[3]))
		at += 16;
	while (at < last && !*at)
		at++;
	uintptr_t granule = ((uintptr_t)at - SHADOW_START) * GRANULE, bad = MIN(granule + usable_bytes(granule), end);
	return bad > address ? bad - address : 0;
}

static void record_span(uintptr_t start, size_t size, struct span span)
{
	for (size_t page = start / PAGE_SIZE; page < (start + size) / PAGE_SIZE; page++)
		__spans[page] = span;
}

uintptr_t __claim_span(size_t size, size_t chunk_size)
{
	uintptr_t start = __claim_pages(HUGE_BLOCK_PAGE, 0, size);
	if (start)
		record_span(start, size, (struct span){start, size, chunk_size});
	return start;
}

void __release_span(struct span span)
{
	record_span(span.start, span.size, (struct span){0});
	__release_pages(span.start, span.size);
}

bool __is_program;

void __sanitizer_start(int is_program)
{
	enum { GAP = 4 * PAGE_SIZE }; /* so that an overflow of the first span does not reach the shadow */
	if (!__claim_pages(HUGE_BLOCK_PAGE, SHADOW_START - GAP, SHADOW_END - SHADOW_START + GAP)) {
		__report_heading("ERROR: %s cannot map its 128 MiB of shadow memory; raise the memory limit, or make the program's variables smaller\n",
				 tool_name());
		__sanitizer_die(1);
	}
	/* An instrumented access to the shadow itself traps. */
	__pnacl_protect(shadow_of(SHADOW_START), (SHADOW_END - SHADOW_START) / GRANULE, PROT_NONE);
	__fill_shadow(0, PAGE_SIZE, ZERO_PAGE);
	__fill_shadow(SHADOW_START - GAP, GAP, AROUND_BLOCK);
	__is_program = is_program;
	__adopt_thread();
	__read_sanitizer_options();
	__asan_option_detect_stack_use_after_return = options.detect_stack_use_after_return;
}

void __asan_get_shadow_mapping(size_t *scale, size_t *offset)
{
	if (scale)
		*scale = __builtin_ctz(GRANULE);
	if (offset)
		*offset = SHADOW_START;
}
