/* The heap is a row of chunks that grows and shrinks at its upper end, where the one called the
   top is free. Each chunk knows its own size and its lower neighbour's, so free chunks merge at
   once. They wait in bins by size, with a bitmap to find the first that fits: no operation
   searches. A huge block gets a mapping of its own, which goes back to the system when freed. */
#include "heap.h"

struct chunk {
	size_t lower_size; /* 0 for the first; in a mapping, the distance from its start */
	size_t size;       /* with this header; and the flags below */
	struct chunk *next, *previous; /* in its bin. A block in use starts here. */
};

enum { IN_USE = 1, OWN_MAPPING = 2, FLAGS = HEAP_ALIGNMENT - 1 };

enum {
	SMALLEST_CHUNK = 32,
	GROWTH = 4 * PAGE_SIZE,
	HUGE_BLOCK = 32 << 20,
	LARGEST_TOP = 2 * HUGE_BLOCK,
	BIN_STEP_BITS = 3, /* eight bins for each power of two */
	BIN_COUNT = 256,
};

volatile int __heap_lock[1];

static struct chunk *bins[BIN_COUNT];
static uint32_t occupied[BIN_COUNT / 32];
static struct chunk *top; /* its size is not stored: it reaches to heap_end */
static uintptr_t heap_end;
static uintptr_t untouched; /* all is zero from here up */

static size_t size_of(const struct chunk *c) { return c->size & ~FLAGS; }
static struct chunk *chunk_at(const void *base, ptrdiff_t offset) { return (struct chunk *)((char *)base + offset); }
static struct chunk *chunk_of(const void *block) { return chunk_at(block, -HEAP_OVERHEAD); }
static void *block_of(struct chunk *c) { return (char *)c + HEAP_OVERHEAD; }

static size_t chunk_size_for(size_t size)
{
	size = round_up(size + HEAP_OVERHEAD, HEAP_ALIGNMENT);
	return size < SMALLEST_CHUNK ? SMALLEST_CHUNK : size;
}

static void set_size(struct chunk *c, size_t size, int flags)
{
	c->size = size | flags;
	chunk_at(c, size)->lower_size = size;
}

void __heap_misused(void)
{
	static const char message[] = "free or realloc: the pointer was freed already or never allocated, or the heap is damaged\n";
	__pnacl_write(2, message, sizeof message - 1);
	abort();
}

static unsigned bin_of(size_t size)
{
	int shift = 31 - __builtin_clz(size) - BIN_STEP_BITS;
	return (shift << BIN_STEP_BITS) + (size >> shift);
}

static void bin_insert(struct chunk *c)
{
	unsigned bin = bin_of(c->size);
	c->previous = 0;
	c->next = bins[bin];
	if (c->next)
		c->next->previous = c;
	bins[bin] = c;
	occupied[bin / 32] |= 1u << bin % 32;
}

static void bin_remove(struct chunk *c)
{
	if (c->next)
		c->next->previous = c->previous;
	if (c->previous) {
		c->previous->next = c->next;
		return;
	}
	unsigned bin = bin_of(c->size);
	if (!(bins[bin] = c->next))
		occupied[bin / 32] &= ~(1u << bin % 32);
}

/* The bytes to skip so that the block is aligned. They must be enough for a chunk. */
static size_t lead_for(struct chunk *c, size_t alignment)
{
	size_t lead = -(uintptr_t)block_of(c) & (alignment - 1);
	return lead && lead < SMALLEST_CHUNK ? lead + alignment : lead;
}

/* Tries the first chunk of each bin that may be large enough. Unless the alignment
   is unusual, the second try succeeds. */
static struct chunk *find_chunk(size_t size, size_t alignment)
{
	for (unsigned bin = bin_of(size); bin < BIN_COUNT; bin++) {
		uint32_t from_here = occupied[bin / 32] >> bin % 32;
		if (!from_here) {
			bin |= 31;
			continue;
		}
		bin += __builtin_ctz(from_here);
		if (bins[bin]->size >= size + lead_for(bins[bin], alignment))
			return bins[bin];
	}
	return 0;
}

static void shrink_heap(void)
{
	uintptr_t end = round_up((uintptr_t)top + sizeof *top + GROWTH, PAGE_SIZE);
	if (end >= heap_end)
		return;
	__heap_pages_release(end, heap_end - end);
	heap_end = end;
	if (untouched > end)
		untouched = end;
}

/* Makes the top start at `end`, which is above its present start. */
static int raise_top(uintptr_t end)
{
	uintptr_t needed = end + sizeof *top;
	if (needed > heap_end) {
		size_t least = round_up(needed - heap_end, PAGE_SIZE), more = least + GROWTH;
		if (__heap_pages_claim(heap_end, more) && __heap_pages_claim(heap_end, more = least))
			return 0;
		heap_end += more;
	}
	top = (struct chunk *)end;
	if (untouched < end + HEAP_OVERHEAD)
		untouched = end + HEAP_OVERHEAD;
	return 1;
}

static void release(struct chunk *c, size_t size)
{
	struct chunk *upper = chunk_at(c, size), *lower = chunk_at(c, -c->lower_size);
	c->size = size; /* so that a second free is noticed, even after merging */
	if (c->lower_size && !(lower->size & IN_USE)) {
		bin_remove(lower);
		size += lower->size;
		c = lower;
	}
	if (upper == top) {
		top = c;
		if (heap_end - (uintptr_t)top > LARGEST_TOP)
			shrink_heap();
		return;
	}
	if (!(upper->size & IN_USE)) {
		bin_remove(upper);
		size += upper->size;
	}
	set_size(c, size, 0);
	bin_insert(c);
}

/* Gives a chunk in use this size, and frees the rest of it. */
static void trim(struct chunk *c, size_t size)
{
	size_t rest = size_of(c) - size;
	if (rest >= SMALLEST_CHUNK) {
		set_size(c, size, IN_USE);
		release(chunk_at(c, size), rest);
	}
}

static void *allocate_chunk(size_t size, size_t alignment, size_t *dirty)
{
	if (!top) {
		heap_end = untouched = __heap_start;
		top = chunk_of((void *)(heap_end + HEAP_ALIGNMENT));
	}
	uintptr_t zeros = untouched;
	struct chunk *c = find_chunk(size, alignment);
	size_t lead = lead_for(c ?: top, alignment), whole = c ? c->size : lead + size;
	if (c)
		bin_remove(c);
	else if (c = top, !raise_top((uintptr_t)c + whole))
		return 0;
	set_size(chunk_at(c, lead), whole - lead, IN_USE);
	if (lead) {
		set_size(c, lead, 0);
		bin_insert(c);
		c = chunk_at(c, lead);
	}
	trim(c, size);
	uintptr_t block = (uintptr_t)block_of(c);
	*dirty = zeros > block ? zeros - block : 0;
	return (void *)block;
}

static void *allocate_mapping(size_t size, size_t alignment, size_t *dirty)
{
	size_t mapped = round_up(size + alignment, PAGE_SIZE);
	char *start = __mmap(0, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (start == MAP_FAILED)
		return 0;
	struct chunk *c = chunk_of((void *)round_up((uintptr_t)start + HEAP_OVERHEAD, alignment));
	c->lower_size = (char *)c - start;
	c->size = mapped | IN_USE | OWN_MAPPING;
	*dirty = 0;
	return block_of(c);
}

void *__heap_allocate(size_t size, size_t alignment, size_t *dirty)
{
	if (size >= MEMORY_END || alignment >= MEMORY_END)
		return 0;
	size_t chunk = chunk_size_for(size);
	if (size < HUGE_BLOCK)
		return allocate_chunk(chunk, alignment, dirty) ?: allocate_mapping(size, alignment, dirty);
	if (top)
		shrink_heap();
	return allocate_mapping(size, alignment, dirty) ?: allocate_chunk(chunk, alignment, dirty);
}

static struct chunk *checked_chunk(const void *block)
{
	if ((uintptr_t)block % HEAP_ALIGNMENT || (uintptr_t)block <= __heap_start || (uintptr_t)block >= ARGUMENTS_START)
		__heap_misused();
	struct chunk *c = chunk_of(block);
	if (!(c->size & IN_USE) || c->size >= MEMORY_END ||
	    (!(c->size & OWN_MAPPING) && chunk_at(c, size_of(c))->lower_size != size_of(c)))
		__heap_misused();
	return c;
}

void __heap_free(void *block)
{
	struct chunk *c = checked_chunk(block);
	if (c->size & OWN_MAPPING)
		__munmap((char *)c - c->lower_size, size_of(c));
	else
		release(c, size_of(c));
}

size_t __heap_block_size(const void *block)
{
	struct chunk *c = checked_chunk(block);
	return size_of(c) - HEAP_OVERHEAD - (c->size & OWN_MAPPING ? c->lower_size : 0);
}

int __heap_resize(void *block, size_t size)
{
	struct chunk *c = checked_chunk(block);
	if (size >= MEMORY_END)
		return 0;
	if (c->size & OWN_MAPPING) {
		size_t kept = round_up(c->lower_size + HEAP_OVERHEAD + size, PAGE_SIZE);
		if (kept > size_of(c))
			return 0;
		if (kept < size_of(c))
			__munmap((char *)c - c->lower_size + kept, size_of(c) - kept);
		c->size = kept | IN_USE | OWN_MAPPING;
		return 1;
	}
	size_t wanted = chunk_size_for(size), have = size_of(c);
	struct chunk *upper = chunk_at(c, have);
	if (wanted > have && upper == top) {
		if (!raise_top((uintptr_t)c + wanted))
			return 0;
		set_size(c, wanted, IN_USE);
	} else if (wanted > have) {
		if (upper->size & IN_USE || have + upper->size < wanted)
			return 0;
		bin_remove(upper);
		set_size(c, have + upper->size, IN_USE);
	}
	trim(c, wanted);
	return 1;
}
