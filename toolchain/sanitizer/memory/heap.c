/* The heap. Small chunks are cut from spans of one size class, and a large one has a span to itself. A freed chunk
   waits in a queue, the quarantine, and stays poisoned until it is used again. */
#include "memory.h"

enum {
	ALIGNMENT = sizeof(struct chunk),
	LARGEST_SMALL = 256 << 10,
	CLASS_COUNT = 57,
};

_Static_assert(ALIGNMENT == 16 && sizeof(struct remains) <= ALIGNMENT, "");

static struct size_class {
	struct chunk *free;
	uintptr_t uncut, end;
} classes[CLASS_COUNT];

static struct {
	struct chunk *oldest, *newest;
	size_t bytes;
} quarantine;

struct heap_usage __heap_usage;
_Thread_local int __leaks_ignored;

/* The sizes go by 16 up to 256, and then by quarters of a power of two. */
static unsigned class_for(size_t size)
{
	if (size <= 256)
		return (size + 15) / 16;
	int shift = 29 - __builtin_clz(size - 1);
	return shift * 4 + ((size - 1) >> shift) - 11;
}

static size_t class_size(unsigned class)
{
	return class <= 16 ? class * 16 : (4 + class % 4) << (class / 4 + 2);
}

/* A redzone grows with its block by the steps of clang's runtime, so that the same overflows are seen. */
static unsigned redzone_log_for(size_t size)
{
	static const uint16_t largest[] = {48, 96, 448, 3968, 16128, 32256, 64512};
	unsigned log = 0;
	while (log < COUNT(largest) && (size > largest[log] || 16 << log < options.redzone))
		log++;
	return log + 4;
}

static struct span *span_of(const void *address)
{
	return &__spans[(uintptr_t)address / PAGE_SIZE];
}

bool __is_sound(const struct chunk *c)
{
	size_t room = span_of(c)->chunk_size;
	return (c->state == LIVE || c->state == DEAD) && c->family <= BY_NEW_ARRAY && c->redzone_log >= 4 && c->redzone_log < 12 &&
	       c->alignment_log < 30 && c->size < room && block_of(c) - (uintptr_t)c <= room - MAX(c->size, ALIGNMENT);
}

struct chunk *__chunk_at(uintptr_t address)
{
	const struct span *span = address < SHADOW_START ? span_of((void *)address) : 0;
	if (!span || !span->chunk_size)
		return 0;
	size_t offset = address - span->start - SPAN_MARGIN, start = offset - offset % span->chunk_size;
	if (start > span->size - 2 * SPAN_MARGIN - span->chunk_size || offset >= span->size)
		return 0;
	struct chunk *c = (struct chunk *)(span->start + SPAN_MARGIN + start);
	return __is_sound(c) ? c : 0;
}

/* Code that is not instrumented may have used a freed block. Its list then ends there. */
static struct chunk *next_dead(const struct chunk *c)
{
	struct chunk *next = __is_sound(c) ? remains_of(c)->next : 0;
	return next && __chunk_at((uintptr_t)next) == next && next->state == DEAD ? next : 0;
}

static void shrink_quarantine(size_t limit)
{
	while (quarantine.bytes > limit) {
		struct chunk *c = quarantine.oldest;
		struct span span = *span_of(c);
		quarantine.bytes -= span.chunk_size;
		if (!(quarantine.oldest = next_dead(c)))
			quarantine.newest = 0, quarantine.bytes = 0;
		if (span.chunk_size > LARGEST_SMALL) {
			__heap_usage.mapped -= span.size;
			__release_span(span);
		} else if (__is_sound(c)) {
			struct size_class *class = &classes[class_for(span.chunk_size)];
			remains_of(c)->next = class->free;
			class->free = c;
		}
	}
}

static struct chunk *take_small(unsigned number)
{
	struct size_class *class = &classes[number];
	struct chunk *c = class->free;
	if (c) {
		class->free = next_dead(c);
		return c;
	}
	size_t size = class_size(number);
	if (class->end - class->uncut < size) {
		size_t span_size = round_up(4 * size + 2 * SPAN_MARGIN, PAGE_SIZE);
		uintptr_t start = __claim_span(span_size, size);
		if (!start)
			return 0;
		__heap_usage.mapped += span_size;
		__fill_shadow(start, span_size, AROUND_BLOCK);
		class->uncut = start + SPAN_MARGIN, class->end = start + span_size - SPAN_MARGIN;
	}
	return (struct chunk *)((class->uncut += size) - size);
}

static struct chunk *take_chunk(size_t size)
{
	if (size <= LARGEST_SMALL)
		return take_small(class_for(size));
	size_t span_size = round_up(size + 2 * SPAN_MARGIN, PAGE_SIZE);
	uintptr_t start = __claim_span(span_size, span_size - 2 * SPAN_MARGIN);
	__heap_usage.mapped += start ? span_size : 0;
	return start ? (struct chunk *)(start + SPAN_MARGIN) : 0;
}

/* Gives back the spans that hold only free chunks, so that other sizes can use their memory. */
static void release_free_spans(void)
{
	shrink_quarantine(0);
	memset(classes, 0, sizeof classes);
	for (size_t page = 0; page < PAGE_COUNT; page++) {
		struct span span = __spans[page];
		size_t count = span.start == page * PAGE_SIZE && span.chunk_size <= LARGEST_SMALL ? chunks_in(&span) : 0, live = 0;
		for (size_t i = 0; i < count; i++)
			live += chunk_in(&span, i)->state == LIVE;
		if (count && !live) {
			__heap_usage.mapped -= span.size;
			__release_span(span);
			continue;
		}
		for (size_t i = 0; i < count; i++) {
			struct size_class *class = &classes[class_for(span.chunk_size)];
			struct chunk *c = chunk_in(&span, i);
			if (c->state == DEAD && __is_sound(c))
				remains_of(c)->next = class->free, class->free = c;
			else if (!c->state && !class->uncut)
				class->uncut = (uintptr_t)c, class->end = span.start + span.size - SPAN_MARGIN;
		}
	}
}

void __sanitizer_purge_allocator(void)
{
	lock_memory();
	release_free_spans();
	unlock_memory();
}

noinline void *__asan_allocate_block(struct request request, bool zeroed)
{
	unsigned redzone_log = redzone_log_for(request.size);
	size_t size = request.size, needed = (1u << redzone_log) + round_up(size ?: 1, ALIGNMENT);
	needed += request.alignment > ALIGNMENT ? request.alignment : 0;
	struct chunk header = {
		LIVE, request.family, __leaks_ignored ? IGNORED : UNSEEN,
		redzone_log, request.alignment ? __builtin_ctz(request.alignment) : 0, size, 0, this_thread()};

	lock_memory();
	header.trace = __sanitizer_trace_of_path();
	struct chunk *c = take_chunk(needed) ?: (release_free_spans(), take_chunk(needed));
	if (c) {
		*c = header;
		__heap_usage.blocks++, __heap_usage.bytes += size;
	}
	unlock_memory();
	if (!c)
		return 0;

	const struct span *span = span_of(c);
	uintptr_t block = block_of(c), last = round_down(block + size, GRANULE);
	if (needed <= LARGEST_SMALL) {
		__fill_shadow((uintptr_t)c, span->chunk_size, AROUND_BLOCK);
		__unpoison(block, size);
	} else { /* its pages and their shadow are zeros */
		__fill_shadow(span->start, block - span->start, AROUND_BLOCK);
		__fill_shadow(last, span->start + span->size - last, AROUND_BLOCK);
		__unpoison(last, size % GRANULE);
	}
	if (!zeroed)
		memset((void *)block, options.malloc_fill_byte, MIN(size, (size_t)options.max_malloc_fill_size));
	else if (needed <= LARGEST_SMALL)
		memset((void *)block, 0, size);
	return (void *)block;
}

noinline bool __asan_free_block(struct chunk *c)
{
	struct thread *thread = this_thread();
	lock_memory();
	bool was_live = c->state == LIVE;
	if (was_live) {
		c->state = DEAD;
		*remains_of(c) = (struct remains){0, __sanitizer_trace_of_path(), thread};
		__fill_shadow(block_of(c), c->size, FREED);
		__heap_usage.blocks--, __heap_usage.bytes -= c->size;
		if (quarantine.newest && __is_sound(quarantine.newest))
			remains_of(quarantine.newest)->next = c;
		else
			quarantine.oldest = c, quarantine.bytes = 0;
		quarantine.newest = c;
		quarantine.bytes += span_of(c)->chunk_size;
		/* The newest stays however large it is, so that its next use is a report and not a trap. */
		size_t limit = (size_t)MIN(options.quarantine_size_mb, 1024) << 20;
		shrink_quarantine(limit ? MAX(limit, span_of(c)->chunk_size) : 0);
	}
	unlock_memory();
	return was_live;
}
