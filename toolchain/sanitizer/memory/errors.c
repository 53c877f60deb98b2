/* The frame of every report of the address sanitizer, and the reports of bad accesses. */
#include "memory.h"

unsigned __error_count;

weak void __asan_on_error(void);

/* The first two frames tell the calls of one function of libc apart. */
static bool is_repeat(const struct backtrace *trace)
{
	static unsigned seen[1024][2], count;
	unsigned key[2] = {trace->count ? trace->places[0] : 0, trace->count > 1 ? trace->places[1] : 0};
	for (unsigned i = 0; i < count; i++)
		if (!memcmp(seen[i], key, sizeof key))
			return true;
	if (count < COUNT(seen))
		memcpy(seen[count++], key, sizeof key);
	return false;
}

bool __begin_error(const struct backtrace *trace)
{
	__begin_report();
	if (trace && !options.halt_on_error[ASAN] && is_repeat(trace)) {
		__end_report();
		return false;
	}
	__error_count++;
	if (__asan_on_error)
		__asan_on_error();
	__report("=================================================================\n");
	__report_heading("ERROR: %s: ", tool_name());
	return true;
}

static void summarize(const char *kind, const struct backtrace *trace)
{
	char place[2048] = "";
	if (trace->count)
		__summarize_place(trace->places[0], place, sizeof place);
	__report_summary("%s: %s %s", tool_name(), kind, place);
	__describe_thread(this_thread());
}

static void finish(bool is_fatal)
{
	if (is_fatal || options.halt_on_error[ASAN]) {
		__report_heading("ABORTING\n");
		__sanitizer_die(__asan_init ? 1 : 23);
	}
	__end_report();
}

void __end_error(const char *kind, const struct backtrace *trace, bool is_fatal)
{
	summarize(kind, trace);
	finish(is_fatal);
}

static const char *kind_of(uint8_t poison)
{
	switch (poison) {
	case AROUND_BLOCK: return "heap-buffer-overflow";
	case FREED: return "heap-use-after-free";
	case LEFT_OF_FRAME: return "stack-buffer-underflow";
	case WITHIN_FRAME:
	case RIGHT_OF_FRAME: return "stack-buffer-overflow";
	case RETURNED: return "stack-use-after-return";
	case OUT_OF_SCOPE: return "stack-use-after-scope";
	case LEFT_OF_ALLOCA:
	case RIGHT_OF_ALLOCA: return "dynamic-stack-buffer-overflow";
	case AROUND_GLOBAL: return "global-buffer-overflow";
	case NOT_YET_CONSTRUCTED: return "initialization-order-fiasco";
	case BY_USER: return "use-after-poison";
	case SPARE_CAPACITY: return "container-overflow";
	default: return "unknown-crash";
	}
}

/* A granule that is partly usable does not say why the rest is not. The next one does. */
static uint8_t poison_at(uintptr_t address)
{
	uint8_t shadow = *shadow_of(address);
	return shadow < GRANULE && has_shadow(address + GRANULE) ? *shadow_of(address + GRANULE) : shadow;
}

/* Natively this is a fault. Here the zero page is poisoned, so that it is reported before it would trap. */
static void report_fault(uintptr_t address, enum access access, const struct backtrace *trace)
{
	__report("SEGV on unknown address 0x%08zx (pc 0x%x T%u)\n", address, trace->count ? trace->places[0] : 0, this_thread()->number);
	__report_heading("The signal is caused by a %s memory access.\n", access == WRITE ? "WRITE" : "READ");
	if (address < PAGE_SIZE)
		__report_heading("Hint: address points to the zero page.\n");
	__report_backtrace(trace->places, trace->count);
	__report("AddressSanitizer can not provide additional info.\n");
	__end_error("SEGV", trace, true);
}

void __report_access(uintptr_t address, size_t size, enum access access, bool is_fatal, const struct backtrace *trace)
{
	size_t usable = __usable_prefix(address, size);
	uintptr_t bad = address + (usable < size ? usable : 0);
	bool is_fault = bad < PAGE_SIZE || !has_shadow(bad);
	if (!__begin_error(is_fatal || is_fault ? 0 : trace))
		return;
	if (is_fault) {
		report_fault(bad, access, trace);
		return;
	}
	uint8_t poison = poison_at(bad);
	__report("%s on address 0x%08zx at pc 0x%x\n%s of size %zu at 0x%08zx thread T%u\n", kind_of(poison), address,
		 trace->count ? trace->places[0] : 0, access == WRITE ? "WRITE" : "READ", size, address, this_thread()->number);
	__report_backtrace(trace->places, trace->count);
	/* The size of a range is that of all of it, while its address is that of its first bad byte. */
	__describe_address(address, usable ? size : 1);
	if (poison == SPARE_CAPACITY)
		__report("HINT: if code without -fsanitize=address changes this container too, set ASAN_OPTIONS=detect_container_overflow=0.\n");
	summarize(kind_of(poison), trace);
	__describe_shadow(address);
	finish(is_fatal);
}

static bool is_suppressed(const struct backtrace *trace)
{
	static const char prefix[] = "__interceptor_";
	struct pnacl_source source;
	__begin_report();
	bool is_named = __suppressions(ASAN) && trace->count && __pnacl_describe_place(trace->places[0], 0, &source) >= 0 &&
			__suppress_name(ASAN, "interceptor_name", source.function + (strncmp(source.function, prefix, sizeof prefix - 1) ? 0 : sizeof prefix - 1));
	bool found = is_named || __suppress_places(ASAN, "interceptor_via_fun", trace->places, trace->count);
	__end_report();
	return found;
}

noinline void __asan_report_range(uintptr_t address, size_t size, enum access access)
{
	struct backtrace trace;
	capture(&trace, MOST_FRAMES, 1);
	if (address + size < address) {
		__begin_error(0);
		__report("negative-size-param: (size=%zd)\n", size);
		__report_backtrace(trace.places, trace.count);
		__describe_address(address, 1);
		__end_error("negative-size-param", &trace, true);
	} else if (!is_suppressed(&trace)) {
		__report_access(address + __usable_prefix(address, size), size, access, false, &trace);
	}
}

noinline void __asan_report_overlap(const char *function, uintptr_t first, size_t first_size, uintptr_t second, size_t second_size)
{
	struct backtrace trace;
	capture(&trace, MOST_FRAMES, 1);
	if (is_suppressed(&trace) || !__begin_error(&trace))
		return;
	char kind[32];
	snprintf(kind, sizeof kind, "%s-param-overlap", function);
	__report("%s: memory ranges [0x%08zx,0x%08zx) and [0x%08zx, 0x%08zx) overlap\n", kind, first, first + first_size, second,
		 second + second_size);
	__report_backtrace(trace.places, trace.count);
	__describe_address(first, first_size);
	__describe_address(second, second_size);
	__end_error(kind, &trace, false);
}

void __asan_set_death_callback(void (*callback)(void))
{
	__sanitizer_set_death_callback(callback);
}

int __asan_report_present(void)
{
	return __error_count > 0;
}
