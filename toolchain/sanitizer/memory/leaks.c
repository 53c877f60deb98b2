/* The leak check marks the blocks that pointers lead to, and reports the rest.

   No registers or native stacks can be read here. So the link makes a function keep on its stack the values that it
   holds during a call that may lead to __lsan_check. Other threads cannot be stopped either. So the blocks that they
   allocated count as held while they run, and any other block must stay lost through several rounds. */
#include "memory.h"

/* The leaks of one backtrace. */
struct leaks {
	struct trace *trace;
	size_t bytes, count;
	bool is_direct;
};

static struct root_region {
	struct root_region *next;
	uintptr_t start, end;
} *root_regions;

static struct root_region first_lists; /* of arguments and variables, in which a program may store */
static bool has_main_returned;

/* The chunks that are marked and not yet scanned. */
static struct chunk **pending;
static size_t pending_count;

#define EACH_LIVE_CHUNK(c)                                                                          \
	for (size_t page = 0; page < SHADOW_START / PAGE_SIZE; page++)                              \
		for (size_t i = 0, count = __spans[page].start == page * PAGE_SIZE ? chunks_in(&__spans[page]) : 0; i < count; i++) \
			for (struct chunk *c = chunk_in(&__spans[page], i); c && c->state == LIVE && __is_sound(c); c = 0)

/* A pointer to an empty array of objects lies just past the count of them. */
static struct chunk *target_of(uintptr_t pointer)
{
	struct chunk *c = __chunk_at(pointer);
	return c && c->state == LIVE && pointer - block_of(c) < MAX(c->size + (c->family == BY_NEW_ARRAY), 1) ? c : 0;
}

static void reach(struct chunk *c)
{
	if (c && c->mark == UNSEEN) {
		c->mark = REACHED;
		pending[pending_count++] = c;
	}
}

/* What lies in a redzone, out of scope or past a vector's end is stale. */
static bool is_stale(uintptr_t address)
{
	return is_poisoned(address) && *shadow_of(address) != BY_USER;
}

#define EACH_TARGET(target, start, end)                                                                   \
	for (uintptr_t at = round_up(start, sizeof at); at + sizeof at <= (end); at += sizeof at)         \
		for (struct chunk *target = target_of(*(const volatile uintptr_t *)at); target && !is_stale(at); target = 0)

static bool is_readable(size_t page)
{
	return page < __heap_start / PAGE_SIZE || page >= PAGE_COUNT || __pages[page] & PROT_READ;
}

/* The program may have protected part of a block. */
static void scan(uintptr_t start, uintptr_t end)
{
	for (uintptr_t stop; start < end; start = stop) {
		stop = MIN(end, round_down(start, PAGE_SIZE) + PAGE_SIZE);
		if (is_readable(start / PAGE_SIZE))
			EACH_TARGET(target, start, stop) reach(target);
	}
}

static void scan_pending(void)
{
	while (pending_count) {
		struct chunk *c = pending[--pending_count];
		scan(block_of(c), block_of(c) + c->size);
	}
}

static void scan_except(uintptr_t start, uintptr_t end, uintptr_t hole_start, uintptr_t hole_end)
{
	scan(start, MIN(end, hole_start));
	scan(MAX(start, hole_end), end);
}

static void scan_pools(const struct thread *thread)
{
	for (unsigned class = 0; thread->pools && class < FRAME_CLASSES; class++) {
		const struct frame_pool *pool = &thread->pools[class];
		for (size_t i = 0, size = SMALLEST_FRAME << class; i < pool->count; i++)
			if (pool->is_taken[i])
				scan(pool->start + i * size, pool->start + (i + 1) * size);
	}
}

/* The mappings hold libc's own heap, and the other threads' stacks, thread-locals and keys. */
static void scan_roots(struct thread *self, uintptr_t depth)
{
	bool has_frames = self != &__first_thread || !has_main_returned;
	bool is_on_own_stack = !__context_stack || !__context_stack(0, 0);
	uintptr_t dead_start = self->stack_start, dead_end = !has_frames ? self->stack_end : is_on_own_stack ? depth : dead_start;
	scan(PAGE_SIZE, __heap_start);
	for (size_t page = __heap_start / PAGE_SIZE; page < SHADOW_START / PAGE_SIZE; page++)
		if (!__spans[page].size && is_anonymous(page))
			scan_except(page * PAGE_SIZE, (page + 1) * PAGE_SIZE, dead_start, dead_end);
	scan_except(MEMORY_END - MAIN_STACK_SIZE, MEMORY_END, dead_start, dead_end);
	scan(first_lists.start, first_lists.end);
	for (struct thread *thread = __running_threads; thread; thread = thread->next_running) {
		reach(target_of((uintptr_t)thread->argument));
		if (thread != self || has_frames)
			scan_pools(thread);
	}
	for (struct root_region *region = root_regions; region; region = region->next)
		scan(region->start, region->end);
}

static void hide_suppressed(void)
{
	const struct trace *last = 0;
	struct suppression *rule = 0;
	EACH_LIVE_CHUNK(c) {
		if (c->mark != UNSEEN || !c->trace)
			continue;
		if (c->trace != last)
			rule = __suppress_places(LSAN, "leak", c->trace->places, c->trace->count), last = c->trace;
		if (rule)
			rule->count++, rule->bytes += shown_size(c), reach(c);
	}
	scan_pending();
}

/* Returns whether any block is lost. A later round keeps what the earlier ones have reached. */
static bool mark(struct thread *self, uintptr_t depth, bool is_first_round)
{
	EACH_LIVE_CHUNK(c) {
		if (is_first_round && c->mark != IGNORED)
			c->mark = UNSEEN;
		if (c->mark == UNSEEN && c->thread != self && c->thread->is_running)
			c->mark = REACHED;
		if (c->mark != UNSEEN)
			pending[pending_count++] = c;
	}
	__lock_pages();
	scan_roots(self, depth);
	scan_pending();
	if (__suppressions(LSAN))
		hide_suppressed();
	__unlock_pages();
	EACH_LIVE_CHUNK(c) if (c->mark == UNSEEN) return true;
	return false;
}

static bool is_lost(const struct chunk *c)
{
	return c->mark == UNSEEN || c->mark == INDIRECT;
}

/* Each backtrace with leaks gets two neighbours in the list: for the direct ones, and for the rest. */
static size_t gather(struct leaks *list)
{
	static struct trace unknown;
	size_t length = 0;
	EACH_LIVE_CHUNK(c) {
		if (is_lost(c) && is_readable(block_of(c) / PAGE_SIZE))
			EACH_TARGET(target, block_of(c), block_of(c) + c->size) if (target != c && target->mark == UNSEEN) target->mark = INDIRECT;
	}
	EACH_LIVE_CHUNK(c) {
		if (!is_lost(c))
			continue;
		struct trace *trace = c->trace ?: &unknown;
		if (!trace->leaks) {
			trace->leaks = list + length;
			list[length++] = (struct leaks){.trace = trace, .is_direct = true};
			list[length++] = (struct leaks){.trace = trace};
		}
		struct leaks *leaks = trace->leaks + (c->mark == INDIRECT);
		leaks->bytes += shown_size(c), leaks->count++;
	}
	for (size_t i = 0; i < length; i++)
		list[i].trace->leaks = 0;
	return length;
}

/* Direct leaks come first, and then the larger. */
static bool precedes(const struct leaks *a, const struct leaks *b)
{
	return a->is_direct != b->is_direct ? a->is_direct : a->bytes > b->bytes;
}

static void report_objects(const struct leaks *leaks)
{
	__report("Objects leaked above:\n");
	EACH_LIVE_CHUNK(c) {
		if (c->trace == leaks->trace && c->mark == (leaks->is_direct ? UNSEEN : INDIRECT))
			__report("0x%08zx (%zu bytes)\n", block_of(c), c->size);
	}
	__report("\n");
}

/* It picks the first of those left each time, since qsort may allocate. */
static void report_leaks(struct leaks *list, size_t length)
{
	enum { MOST_SHOWN = 5000 };
	size_t bytes = 0, count = 0, left = 0;
	for (size_t i = 0; i < length; i++)
		bytes += list[i].bytes, count += list[i].count, left += !!list[i].count;
	__report("\n=================================================================\n");
	__report_heading("ERROR: LeakSanitizer: detected memory leaks\n\n");
	for (int shown = 0; left && shown < MIN(options.max_leaks ?: MOST_SHOWN, MOST_SHOWN); shown++, left--) {
		struct leaks *first = 0;
		for (struct leaks *leaks = list; leaks < list + length; leaks++)
			if (leaks->count && (!first || precedes(leaks, first)))
				first = leaks;
		__report("%s leak of %zu byte(s) in %zu object(s) allocated from:\n", first->is_direct ? "Direct" : "Indirect", first->bytes,
			 first->count);
		__report_backtrace(first->trace->places, first->trace->count);
		if (options.report_objects)
			report_objects(first);
		first->count = 0;
	}
	if (left)
		__report("Omitting %zu more leak(s).\n", left);
	__report_summary("%s: %zu byte(s) leaked in %zu allocation(s).", tool_name(), bytes, count);
}

static void report_suppressions(void)
{
	static const char line[] = "-----------------------------------------------------\n";
	bool has_any = false;
	for (struct suppression *rule = __suppressions(LSAN); rule && options.print_suppressions; rule = rule->next) {
		if (!rule->count)
			continue;
		if (!has_any)
			__report("%sSuppressions used:\n  count      bytes template\n", line);
		__report("%7zu %10zu %s\n", rule->count, rule->bytes, rule->pattern);
		has_any = true, rule->count = rule->bytes = 0;
	}
	if (has_any)
		__report("%s\n", line);
}

/* Returns whether it found leaks. Only the last round reports them. */
static noinline bool check_once(struct thread *self, uintptr_t depth, bool is_first, bool is_last)
{
	lock_memory();
	/* Only the pages that are used cost anything. */
	size_t size = round_up(__heap_usage.blocks * sizeof *pending + 1, PAGE_SIZE);
	pending = (struct chunk **)__claim_span(size, 0);
	bool has_leaks = pending && mark(self, depth, is_first);
	if (pending)
		__release_span(__spans[(uintptr_t)pending / PAGE_SIZE]);
	else
		__report_heading("WARNING: LeakSanitizer has no memory left to look for leaks\n");
	struct leaks *list = 0;
	size_t length = 0;
	if (has_leaks && is_last && (list = (struct leaks *)__claim_span(round_up((__trace_count + 1) * 2 * sizeof *list, PAGE_SIZE), 0)))
		length = gather(list);
	if (has_leaks && is_last && !list)
		__report_heading("ERROR: LeakSanitizer: detected memory leaks, and has no memory left to list them\n");
	unlock_memory();
	if (list) {
		report_leaks(list, length); /* a hook of the program's may allocate */
		lock_memory();
		__release_span(__spans[(uintptr_t)list / PAGE_SIZE]);
		unlock_memory();
	}
	return has_leaks;
}

weak int __lsan_is_turned_off(void);

/* The link knows this by its name. The stack below `depth` holds only what is stale, or the runtime's own. */
hidden noinline bool __lsan_check(uintptr_t depth)
{
	enum { ROUNDS_BESIDE_THREADS = 4 };
	if (!options.detect_leaks || (__lsan_is_turned_off && __lsan_is_turned_off()))
		return false;
	struct thread *self = __adopt_thread();
	__begin_report();
	__suppressions(LSAN);
	bool has_leaks = true;
	for (int round = 1, rounds = libc.threads_minus_1 ? ROUNDS_BESIDE_THREADS : 1; has_leaks && round <= rounds; round++) {
		if (round > 1)
			__pnacl_sleep(CLOCK_MONOTONIC, 0, &(struct pnacl_time){.nanoseconds = SECOND / 50}, 0);
		has_leaks = check_once(self, depth, round == 1, round == rounds);
	}
	report_suppressions();
	__end_report();
	return has_leaks;
}

/* The start of the calling function's frame, which is all zeros. */
#define DEPTH ((uintptr_t)(volatile uint64_t[2]){0})

noinline int __lsan_do_recoverable_leak_check(void)
{
	return __lsan_check(DEPTH);
}

static void check_for_good(uintptr_t depth)
{
	static volatile int is_done;
	if (!a_swap(&is_done, 1) && __lsan_check(depth) && options.exitcode)
		__sanitizer_die(__asan_init ? 1 : 23);
}

noinline void __lsan_do_leak_check(void)
{
	check_for_good(DEPTH);
}

static _Thread_local uintptr_t depth_at_exit;

INTERCEPT(_Noreturn void, exit, int status)
{
	depth_at_exit = DEPTH;
	exit(status);
}

__attribute__((__constructor__(101))) static void find_first_lists(int count unused, char **arguments, char **variables)
{
	while (__is_program && (uintptr_t)variables >= ARGUMENTS_START && *variables)
		variables++;
	if ((uintptr_t)variables >= ARGUMENTS_START)
		first_lists = (struct root_region){0, (uintptr_t)arguments, (uintptr_t)variables};
}

void __sanitizer_main_returned(void)
{
	has_main_returned = true;
}

/* A library's host may hold any block. */
noinline void __sanitizer_exit(void)
{
	if (__is_program && options.leak_check_at_exit)
		check_for_good(depth_at_exit ?: DEPTH);
}

void __lsan_disable(void) { __leaks_ignored++; }
void __lsan_enable(void) { __leaks_ignored--; }

void __lsan_ignore_object(const void *pointer)
{
	lock_memory();
	struct chunk *c = target_of((uintptr_t)pointer);
	if (c)
		c->mark = IGNORED;
	unlock_memory();
}

void __lsan_register_root_region(const void *start, size_t size)
{
	lock_memory();
	struct root_region *region = root_regions;
	while (region && region->end)
		region = region->next;
	if (!region && (region = __allocate_record(sizeof *region)))
		region->next = root_regions, root_regions = region;
	if (region)
		region->start = (uintptr_t)start, region->end = (uintptr_t)start + size;
	unlock_memory();
}

void __lsan_unregister_root_region(const void *start, size_t size)
{
	lock_memory();
	for (struct root_region *region = root_regions; region; region = region->next) {
		if (region->start == (uintptr_t)start && region->end == (uintptr_t)start + size) {
			region->start = region->end = 0;
			break;
		}
	}
	unlock_memory();
}
