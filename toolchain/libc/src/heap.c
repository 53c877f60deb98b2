/* The heap is made of segments: runs of pages, each a row of chunks that ends in a fence. Each
   chunk knows its own size and its lower neighbour's, so free chunks merge at once. They wait in
   bins by size, with a bitmap to find the first that fits: no operation searches.

   Unmapping the pages within a free chunk splits its segment. New pages are the lowest that are
   free, and join the segments that they touch. A huge block gets a mapping of its own. */
#include "heap.h"
#include "pages.h"

struct chunk {
	size_t lower_size; /* 0 for a segment's first; in a mapping, the distance from its start */
	size_t size;       /* with this header; and the flags below */
	struct chunk *next, *previous; /* in its bin. A block in use starts here. */
};

enum { IN_USE = 1, OWN_MAPPING = 2, FLAGS = HEAP_ALIGNMENT - 1 };
enum { FENCE = IN_USE }; /* the size of the bare header in a segment's last bytes */

enum {
	SMALLEST_CHUNK = 32,
	GROWTH = 4 * PAGE_SIZE,
	HUGE_BLOCK = 32 << 20,
	SPARE_UNIT = 4 * PAGE_SIZE,
	LEAST_ALLOWANCE = 4 << 20,
	GREATEST_ALLOWANCE = 2 * HUGE_BLOCK,
	BIN_STEP_BITS = 3, /* eight bins for each power of two */
	BIN_COUNT = 256,
};

volatile int __heap_lock[1];

static struct chunk *bins[BIN_COUNT];
static uint32_t occupied[BIN_COUNT / 32];
static uintptr_t zeros_start, zeros_end; /* the part of the newest pages that is still untouched */

/* Spare memory is that in large free chunks. It goes back to the system when it passes the
   allowance. What went back and is needed again raises the allowance, so that a program which
   fills and empties the heap in a loop does not pay for fresh pages each time. */
static size_t spare, allowance = LEAST_ALLOWANCE, given_back;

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
	spare += c->size & -SPARE_UNIT;
}

static void bin_remove(struct chunk *c)
{
	spare -= c->size & -SPARE_UNIT;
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

/* Frees a chunk, and returns the one that it has become part of. */
static struct chunk *release(struct chunk *c, size_t size)
{
	struct chunk *upper = chunk_at(c, size), *lower = chunk_at(c, -c->lower_size);
	c->size = size; /* so that a second free is noticed, even after merging */
	if (c->lower_size && !(lower->size & IN_USE)) {
		bin_remove(lower);
		size += lower->size;
		c = lower;
	}
	if (!(upper->size & IN_USE)) {
		bin_remove(upper);
		size += upper->size;
	}
	set_size(c, size, 0);
	bin_insert(c);
	return c;
}

static struct chunk *fence_at(uintptr_t end) { return (struct chunk *)(end - HEAP_OVERHEAD); }
static struct chunk *first_at(uintptr_t start) { return (struct chunk *)(start + HEAP_ALIGNMENT - HEAP_OVERHEAD); }
static size_t distance(const struct chunk *from, const struct chunk *to) { return (char *)to - (char *)from; }

/* Joins fresh pages to the heap, and returns the free chunk that holds them. */
static struct chunk *add_pages(uintptr_t start, uintptr_t end)
{
	struct chunk *c = __page_owner(start - 1) == HEAP_PAGE ? fence_at(start) : first_at(start), *upper = first_at(end);
	if (__page_owner(end) != HEAP_PAGE) {
		upper = fence_at(end);
		upper->size = FENCE;
	}
	struct chunk *whole = release(c, distance(c, upper));
	if (zeros_end == (uintptr_t)c && zeros_start < zeros_end)
		memset(c, 0, HEAP_OVERHEAD);
	else
		zeros_start = (uintptr_t)(c + 1);
	zeros_end = (uintptr_t)fence_at(end);
	return whole;
}

/* Returns a free chunk with at least `size` new bytes, which are at `address` unless that is 0. */
static noinline struct chunk *grow(uintptr_t address, size_t size)
{
	size_t least = round_up(size + HEAP_ALIGNMENT, PAGE_SIZE), more = least + GROWTH;
	uintptr_t start = __claim_pages(HEAP_PAGE, address, more) ?: __claim_pages(HEAP_PAGE, address, more = least);
	if (!start)
		return 0;
	size_t again = more < given_back ? more : given_back;
	given_back -= again;
	allowance = allowance + again < GREATEST_ALLOWANCE ? allowance + again : GREATEST_ALLOWANCE;
	return add_pages(start, start + more);
}

static int is_sliver(size_t size) { return size && size < SMALLEST_CHUNK; }

static void keep_free(struct chunk *c, struct chunk *upper)
{
	if (c != upper) {
		set_size(c, distance(c, upper), 0);
		bin_insert(c);
	}
}

/* Unmaps the pages within a free chunk. What is left at either end stays free. */
static void remove_pages(struct chunk *c)
{
	struct chunk *upper = chunk_at(c, c->size);
	int is_first = !c->lower_size, is_last = upper->size == FENCE;
	uintptr_t start = is_first ? (uintptr_t)c & -PAGE_SIZE : round_up((uintptr_t)c, PAGE_SIZE);
	uintptr_t end = is_last ? round_up((uintptr_t)upper, PAGE_SIZE) : (uintptr_t)upper & -PAGE_SIZE;
	if (!is_first && is_sliver(distance(c, fence_at(start))))
		start += PAGE_SIZE;
	if (!is_last && is_sliver(distance(first_at(end), upper)))
		end -= PAGE_SIZE;
	if (start >= end)
		return;
	bin_remove(c);
	if (!is_first) {
		keep_free(c, fence_at(start));
		fence_at(start)->size = FENCE;
	}
	if (!is_last) {
		keep_free(first_at(end), upper);
		first_at(end)->lower_size = 0;
	}
	__release_pages(start, end - start);
	given_back += end - start;
	zeros_start = zeros_end = 0;
}

static noinline void remove_pages_of_chunks(size_t least_size)
{
	for (unsigned bin = bin_of(least_size); bin < BIN_COUNT; bin++)
		for (struct chunk *c = bins[bin], *next; c; c = next) {
			next = c->next;
			remove_pages(c);
		}
}

int __heap_trim(void)
{
	size_t before = given_back;
	remove_pages_of_chunks(PAGE_SIZE - HEAP_ALIGNMENT);
	return given_back != before;
}

static void limit_spare(void)
{
	if (unlikely(spare > allowance))
		remove_pages_of_chunks(SPARE_UNIT);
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

/* Notes that a chunk is in use. Returns how many leading bytes of its block may not be zero. */
static size_t touch(struct chunk *c)
{
	uintptr_t block = (uintptr_t)block_of(c), end = (uintptr_t)c + size_of(c), zeros = zeros_start;
	if (end + sizeof *c <= zeros || (uintptr_t)c >= zeros_end)
		return SIZE_MAX;
	zeros_start = end + sizeof *c; /* a free chunk may follow */
	return end > zeros_end ? SIZE_MAX : zeros > block ? zeros - block : 0;
}

static void *allocate_chunk(size_t size, size_t alignment, size_t *dirty)
{
	struct chunk *c = find_chunk(size, alignment) ?: grow(0, size + alignment + SMALLEST_CHUNK);
	if (!c)
		return 0;
	size_t lead = lead_for(c, alignment), whole = c->size;
	bin_remove(c);
	set_size(chunk_at(c, lead), whole - lead, IN_USE);
	if (lead) {
		set_size(c, lead, 0);
		bin_insert(c);
		c = chunk_at(c, lead);
	}
	trim(c, size);
	*dirty = touch(c);
	return block_of(c);
}

static void *allocate_mapping(size_t size, size_t alignment, size_t *dirty)
{
	size_t mapped = round_up(size + alignment, PAGE_SIZE);
	char *start = (char *)__claim_pages(HUGE_BLOCK_PAGE, 0, mapped);
	if (!start)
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
	return (size >= HUGE_BLOCK ? allocate_mapping(size, alignment, dirty) : 0) ?:
		allocate_chunk(chunk_size_for(size), alignment, dirty);
}

static always_inline int is_in_use(struct chunk *c)
{
	int owner = __page_owner((uintptr_t)c);
	if (owner == HUGE_BLOCK_PAGE)
		return (c->size & (PAGE_SIZE - 1)) == (IN_USE | OWN_MAPPING) && ((uintptr_t)c - c->lower_size) % PAGE_SIZE == 0;
	if (owner != HEAP_PAGE || (c->size & FLAGS) != IN_USE || c->size == FENCE)
		return 0;
	struct chunk *upper = chunk_at(c, size_of(c));
	return __page_owner((uintptr_t)upper) == HEAP_PAGE && upper->lower_size == size_of(c);
}

static struct chunk *checked_chunk(const void *block)
{
	if ((uintptr_t)block % HEAP_ALIGNMENT || !is_in_use(chunk_of(block)))
		__heap_misused();
	return chunk_of(block);
}

void __heap_free(void *block)
{
	struct chunk *c = checked_chunk(block);
	if (c->size & OWN_MAPPING) {
		__release_pages((uintptr_t)c - c->lower_size, size_of(c));
	} else {
		release(c, size_of(c));
		limit_spare();
	}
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
			__release_pages((uintptr_t)c - c->lower_size + kept, size_of(c) - kept);
		c->size = kept | IN_USE | OWN_MAPPING;
		return 1;
	}
	size_t wanted = chunk_size_for(size), have = size_of(c);
	if (wanted > have) {
		struct chunk *upper = chunk_at(c, have), *next = upper->size & IN_USE ? upper : chunk_at(upper, upper->size);
		size_t room = distance(c, next);
		if (room < wanted && (next->size != FENCE || !grow((uintptr_t)block_of(next), wanted - room)))
			return 0;
		bin_remove(upper);
		set_size(c, have + upper->size, IN_USE);
	}
	trim(c, wanted);
	touch(c);
	limit_spare();
	return 1;
}
