/* malloc. Small blocks have no header: they are cut from slabs, each of one size class, and a
   table gives the class for an address. Every thread keeps a list of free blocks for each class,
   and trades them with the slabs in batches, so the usual call takes no lock. Slabs and larger
   blocks come from heap.c. Nothing is random: the same calls give the same addresses.

   A slab records which of its blocks the program holds. The record lies outside the blocks, so
   nothing that the program stores in one can hide a bad free, or make a good one look bad. */
#include "heap.h"
#include "interrupt.h"
#include "pages.h"

#include <malloc.h>

enum {
	LARGEST_SMALL = 2048,
	CLASS_COUNT = 29, /* 0 stands for a block of heap.c */
	SLAB_SIZE = 32 << 10,
	SLAB_USABLE = SLAB_SIZE - HEAP_ALIGNMENT, /* the next chunk's header takes the rest */
	GROWS_AHEAD = 64 << 10,
};

/* The sizes go by 16 up to 256, and then by quarters of a power of two. */
#define CLASS_SIZE(c) ((c) <= 16 ? (c) * 16 : (4 + (c) % 4) << ((c) / 4 + 2))
#define BATCH(c) ((c) <= 8 ? 64 : 8192 / CLASS_SIZE(c))
#define FOUR(f, c) f(c), f(c + 1), f(c + 2), f(c + 3)
#define EACH_CLASS(f) {0, FOUR(f, 1), FOUR(f, 5), FOUR(f, 9), FOUR(f, 13), FOUR(f, 17), FOUR(f, 21), FOUR(f, 25)}

static const uint16_t class_size[CLASS_COUNT] = EACH_CLASS(CLASS_SIZE);
static const uint8_t class_batch[CLASS_COUNT] = EACH_CLASS(BATCH);
_Static_assert(CLASS_SIZE(CLASS_COUNT - 1) == LARGEST_SMALL, "the classes cover the small sizes");

struct __attribute__((may_alias)) block {
	struct block *next;
};

struct slab {
	_Bool held[SLAB_SIZE / HEAP_ALIGNMENT]; /* by offset. Not bits, since threads write these without a lock. */
	struct slab *next, *previous; /* among those of its class with blocks to spare */
	struct block *returned;
	char *uncut;
	unsigned lent, capacity;
	_Alignas(HEAP_ALIGNMENT) char blocks[];
};

struct cache {
	struct block *first;
	int room; /* for more blocks; set on first use */
};

static uint8_t class_at[MEMORY_END / SLAB_SIZE];
static struct slab *open_slabs[CLASS_COUNT];
static _Thread_local struct cache caches[CLASS_COUNT];

static unsigned class_for(size_t size)
{
	if (likely(size <= 256))
		return (size + 15 + !size) / 16;
	int shift = 29 - __builtin_clz(size - 1);
	return shift * 4 + ((size - 1) >> shift) - 11;
}

/* No handler runs under the lock, since it may call exit, jump away, or wait for a thread that allocates. */
static void lock_heap(void)
{
	LOCK(__heap_lock);
	__safepoints_off++;
}

static void unlock_heap(void)
{
	UNLOCK(__heap_lock);
	__safepoints_off--;
}

static unsigned class_of(const void *block)
{
	return class_at[(uintptr_t)block % MEMORY_END / SLAB_SIZE];
}

static struct slab *slab_of(const void *block)
{
	return (struct slab *)((uintptr_t)block & -SLAB_SIZE);
}

static _Bool *held(const void *block)
{
	return &slab_of(block)->held[(uintptr_t)block % SLAB_SIZE / HEAP_ALIGNMENT];
}

static void check_held(const void *block)
{
	if (unlikely((uintptr_t)block & (-MEMORY_END | (HEAP_ALIGNMENT - 1))) || unlikely(!*held(block)))
		__heap_misused();
}

static void open_slab(struct slab *slab, unsigned class)
{
	slab->previous = 0;
	slab->next = open_slabs[class];
	if (slab->next)
		slab->next->previous = slab;
	open_slabs[class] = slab;
}

static void close_slab(struct slab *slab, unsigned class)
{
	if (slab->next)
		slab->next->previous = slab->previous;
	*(slab->previous ? &slab->previous->next : &open_slabs[class]) = slab->next;
}

static struct slab *new_slab(unsigned class)
{
	size_t dirty;
	struct slab *slab = __heap_allocate(SLAB_USABLE, SLAB_SIZE, &dirty);
	if (!slab)
		return 0;
	memset(slab, 0, sizeof *slab);
	slab->uncut = slab->blocks;
	slab->capacity = (SLAB_USABLE - sizeof *slab) / class_size[class];
	class_at[(uintptr_t)slab / SLAB_SIZE] = class;
	open_slab(slab, class);
	return slab;
}

/* Moves up to a batch from the slab to the thread's empty cache. */
static void lend(struct slab *slab, unsigned class)
{
	unsigned batch = class_batch[class], size = class_size[class], spare = slab->capacity - slab->lent;
	unsigned count = spare < batch ? spare : batch, left = count;
	struct block head, *last = &head;
	for (head.next = slab->returned; left && last->next; left--)
		last = last->next;
	slab->returned = last->next;
	char *uncut = slab->uncut;
	for (; left; left--, uncut += size)
		last = last->next = (struct block *)uncut;
	slab->uncut = uncut;
	last->next = 0;
	slab->lent += count;
	if (count == spare)
		close_slab(slab, class);
	caches[class] = (struct cache){head.next, 2 * batch - count};
}

/* Returns up to `count` blocks of the thread's cache to their slabs. */
static void give_back(unsigned class, int count)
{
	struct cache *cache = &caches[class];
	struct block *block = cache->first;
	for (struct block *next; count && block; block = next, count--) {
		struct slab *slab = slab_of(block);
		next = block->next;
		block->next = slab->returned;
		slab->returned = block;
		if (slab->lent-- == slab->capacity)
			open_slab(slab, class);
		if (!slab->lent) {
			close_slab(slab, class);
			class_at[(uintptr_t)slab / SLAB_SIZE] = 0;
			__heap_free(slab);
		}
	}
	*cache = (struct cache){block, cache->room};
}

static void empty_caches(void)
{
	for (unsigned class = 1; class < CLASS_COUNT; class++) {
		give_back(class, INT_MAX);
		caches[class].room = 0;
	}
}

void __release_thread_cache(void)
{
	lock_heap();
	empty_caches();
	unlock_heap();
}

int __release_free_heap(void)
{
	lock_heap();
	empty_caches();
	int released = __heap_trim();
	unlock_heap();
	return released;
}

static noinline void *allocate_large(size_t size, size_t alignment, size_t *dirty)
{
	lock_heap();
	void *block = __heap_allocate(size, alignment, dirty);
	if (!block) {
		empty_caches(); /* a cached block may be all that keeps two free chunks apart */
		__heap_trim();
		block = __heap_allocate(size, alignment, dirty);
	}
	unlock_heap();
	if (!block)
		errno = ENOMEM;
	return block;
}

static void *pop(struct cache *cache)
{
	struct block *block = cache->first;
	cache->first = block->next;
	cache->room++;
	*held(block) = 1;
	return block;
}

static noinline void *allocate_slowly(size_t size)
{
	if (size <= LARGEST_SMALL) {
		unsigned class = class_for(size);
		lock_heap();
		struct slab *slab = open_slabs[class] ?: new_slab(class);
		if (slab)
			lend(slab, class);
		unlock_heap();
		if (slab)
			return pop(&caches[class]);
	}
	size_t dirty;
	return allocate_large(size, HEAP_ALIGNMENT, &dirty);
}

void *__libc_malloc(size_t size)
{
	if (likely(size <= LARGEST_SMALL)) {
		struct cache *cache = &caches[class_for(size)];
		if (likely(cache->first))
			return pop(cache);
	}
	return allocate_slowly(size);
}

static noinline void make_room(unsigned class)
{
	lock_heap();
	give_back(class, class_batch[class]);
	unlock_heap();
	caches[class].room += class_batch[class];
}

static noinline void free_large(void *block)
{
	lock_heap();
	__heap_free(block);
	unlock_heap();
}

void __libc_free(void *pointer)
{
	unsigned class = class_of(pointer);
	if (unlikely(!class)) {
		if (pointer)
			free_large(pointer);
		return;
	}
	struct cache *cache = &caches[class];
	struct block *block = pointer;
	check_held(block);
	*held(block) = 0;
	block->next = cache->first;
	cache->first = block;
	if (unlikely(--cache->room < 0))
		make_room(class);
}

void *__libc_calloc(size_t count, size_t each)
{
	size_t size, dirty = SIZE_MAX;
	if (__builtin_mul_overflow(count, each, &size))
		size = SIZE_MAX;
	void *block = size <= LARGEST_SMALL ? __libc_malloc(size) : allocate_large(size, HEAP_ALIGNMENT, &dirty);
	return block ? memset(block, 0, dirty < size ? dirty : size) : 0;
}

static size_t usable_size(void *block)
{
	return class_of(block) ? class_size[class_of(block)] : block ? __heap_block_size(block) : 0;
}

static int resize_large(void *block, size_t size)
{
	lock_heap();
	int resized = __heap_resize(block, size);
	unlock_heap();
	return resized;
}

void *__libc_realloc(void *block, size_t size)
{
	if (!block)
		return __libc_malloc(size);
	if (class_of(block))
		check_held(block);
	size_t have = usable_size(block);
	if (size <= have && (size >= have - have / 4 || have == HEAP_ALIGNMENT))
		return block;
	if (!class_of(block) && size > LARGEST_SMALL && resize_large(block, size))
		return block;
	/* A big block that grows in small steps must not be copied at each. */
	int grows = size > have && size >= GROWS_AHEAD && size < have + have / 4;
	void *moved = (grows ? __libc_malloc(have + have / 4) : 0) ?: __libc_malloc(size);
	if (!moved)
		return size <= have ? block : 0;
	memcpy(moved, block, size < have ? size : have);
	__libc_free(block);
	return moved;
}

void *__libc_aligned_alloc(size_t alignment, size_t size)
{
	if (alignment & (alignment - 1)) {
		errno = EINVAL;
		return 0;
	}
	size_t dirty;
	return alignment <= HEAP_ALIGNMENT ? __libc_malloc(size) : allocate_large(size, alignment, &dirty);
}

/* Weak, so that a program can bring its own allocator. */
weak_alias(__libc_malloc, malloc);
weak_alias(__libc_free, free);
weak_alias(__libc_calloc, calloc);
weak_alias(__libc_realloc, realloc);
weak_alias(__libc_aligned_alloc, aligned_alloc);
weak_alias(usable_size, malloc_usable_size);
