/* mmap and its kin. libc picks the addresses, so they are the same on every ISA: the highest
   run of free pages that fits, while the heap grows up from the other end. */
#include "interrupt.h"
#include "pages.h"
#include "sanitizer_hooks.h"

unsigned char __pages[PAGE_COUNT];
static size_t free_start, free_end = PAGE_COUNT; /* no page outside these is free */
static volatile int spin;

/* musl's locks turn themselves off while the last threads are still exiting.
   No handler runs under this one: on Linux these are system calls, which a handler may make too. */
void __lock_pages(void)
{
	__safepoints_off++;
	while (a_cas(&spin, 0, 1))
		__pnacl_futex_wait(&spin, 1, &(struct pnacl_time){.nanoseconds = 50000});
}

void __unlock_pages(void)
{
	a_store(&spin, 0);
	__safepoints_off--;
}

struct range {
	size_t first, count;
};

static size_t pages_for(size_t size)
{
	return size / PAGE_SIZE + (size % PAGE_SIZE != 0);
}

static struct range range_of(const void *address, size_t size)
{
	return (struct range){(uintptr_t)address / PAGE_SIZE, pages_for(size)};
}

static void *start_of(struct range r)
{
	return (void *)(r.first * PAGE_SIZE);
}

static int is_ours(struct range r)
{
	return r.first >= __heap_start / PAGE_SIZE && r.first + r.count <= PAGE_COUNT;
}

static size_t count_used(struct range r)
{
	size_t used = 0;
	for (size_t i = 0; i < r.count; i++)
		used += __pages[r.first + i] != 0;
	return used;
}

static int is_free(struct range r)
{
	return is_ours(r) && !count_used(r);
}

/* Returns the first page of the run, or 0. */
static size_t find_highest(size_t count)
{
	size_t lowest = __heap_start / PAGE_SIZE, run = 0;
	while (free_end > lowest && __pages[free_end - 1])
		free_end--;
	for (size_t page = free_end; page-- > lowest;) {
		run = __pages[page] ? 0 : run + 1;
		if (run == count)
			return page;
	}
	return 0;
}

static size_t find_lowest(size_t count)
{
	size_t run = 0;
	if (!free_start)
		free_start = __heap_start / PAGE_SIZE;
	while (free_start < free_end && __pages[free_start])
		free_start++;
	for (size_t page = free_start; page < free_end; page++) {
		run = __pages[page] ? 0 : run + 1;
		if (run == count)
			return page + 1 - count;
	}
	return 0;
}

/* A page that the program maps or protects within a block of malloc's stays malloc's. */
static void set_state(size_t page, int kind, int protection)
{
	if (kind == PRIVATE_FILE && protection & PROT_WRITE)
		kind = CHANGED_FILE;
	__pages[page] = (__pages[page] & PAGE_OWNERS) | kind | (protection & PROTECTION);
}

static int map_range(struct range r, int protection, int kind, int fd, off_t offset)
{
	/* With no other process to share with, the host need not share zeros. */
	int flags = kind == SHARED_FILE ? MAP_SHARED : kind == PRIVATE_FILE ? MAP_PRIVATE : MAP_PRIVATE | MAP_ANONYMOUS;
	int error = __pnacl_map(start_of(r), r.count * PAGE_SIZE, protection, flags, fd, offset);
	for (size_t i = 0; !error && i < r.count; i++)
		set_state(r.first + i, kind, protection);
	return error;
}

static int unmap_range(struct range r)
{
	int error = __pnacl_unmap(start_of(r), r.count * PAGE_SIZE);
	if (error)
		return error;
	if (__sanitizer_forget)
		__sanitizer_forget((uintptr_t)start_of(r), r.count * PAGE_SIZE);
	memset(__pages + r.first, 0, r.count);
	if (free_start > r.first)
		free_start = r.first;
	if (free_end < r.first + r.count)
		free_end = r.first + r.count;
	return 0;
}

uintptr_t __claim_pages(int owner, uintptr_t address, size_t size)
{
	struct range r = range_of((void *)address, size);
	__lock_pages();
	if (!address)
		r.first = owner == HEAP_PAGE ? find_lowest(r.count) : find_highest(r.count);
	int claimed = is_free(r) && !map_range(r, PROTECTION, PRIVATE_ZEROS, -1, 0);
	if (claimed)
		memset(__pages + r.first, owner | PRIVATE_ZEROS | PROTECTION, r.count);
	__unlock_pages();
	return claimed ? (uintptr_t)start_of(r) : 0;
}

void __release_pages(uintptr_t address, size_t size)
{
	__lock_pages();
	unmap_range(range_of((void *)address, size));
	__unlock_pages();
}

/* Moves r to where the mapping goes. Returns 0 or -errno. */
static int place(struct range *r, int flags)
{
	if (flags & (MAP_FIXED | MAP_FIXED_NOREPLACE)) {
		if (!is_ours(*r))
			return -ENOMEM;
		return flags & MAP_FIXED_NOREPLACE && !is_free(*r) ? -EEXIST : 0;
	}
	if (!is_free(*r))
		r->first = find_highest(r->count);
	return r->first ? 0 : -ENOMEM;
}

enum {
	/* What these ask for makes no difference to a program. */
	HINT_FLAGS = MAP_NORESERVE | MAP_POPULATE | MAP_NONBLOCK | MAP_STACK | MAP_GROWSDOWN | MAP_DENYWRITE | MAP_EXECUTABLE,
	KNOWN_FLAGS = HINT_FLAGS | MAP_TYPE | MAP_ANONYMOUS | MAP_FIXED | MAP_FIXED_NOREPLACE,
};

static int map_anywhere(struct range *r, int protection, int flags, int fd, off_t offset)
{
	int private = (flags & MAP_TYPE) == MAP_PRIVATE, zeros = flags & MAP_ANONYMOUS;
	int kind = zeros ? (private ? PRIVATE_ZEROS : SHARED_ZEROS) : private ? PRIVATE_FILE : SHARED_FILE;
	__lock_pages();
	int error = place(r, flags) ?: map_range(*r, protection, kind, zeros ? -1 : fd, offset);
	__unlock_pages();
	return error;
}

void *__mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
	int type = flags & MAP_TYPE, fixed = flags & (MAP_FIXED | MAP_FIXED_NOREPLACE);
	if (!size || offset < 0 || offset % PAGE_SIZE || (fixed && (uintptr_t)address % PAGE_SIZE) ||
	    type < MAP_SHARED || type > MAP_SHARED_VALIDATE || flags & MAP_HUGETLB)
		return (void *)__syscall_ret(-EINVAL);
	if (flags & MAP_LOCKED)
		return (void *)__syscall_ret(-EPERM); /* as on Linux when RLIMIT_MEMLOCK is 0 */
	if (type == MAP_SHARED_VALIDATE && flags & ~KNOWN_FLAGS)
		return (void *)__syscall_ret(-EOPNOTSUPP);
	struct range r = range_of(address, size);
	int error = map_anywhere(&r, protection, flags, fd, offset);
	if (error == -ENOMEM && made_room())
		error = map_anywhere(&r, protection, flags, fd, offset);
	return error ? (void *)__syscall_ret(error) : start_of(r);
}

int __munmap(void *address, size_t size)
{
	struct range r = range_of(address, size);
	if (!size || (uintptr_t)address % PAGE_SIZE || !is_ours(r))
		return __syscall_ret(-EINVAL);
	__lock_pages();
	int error = unmap_range(r);
	__unlock_pages();
	return __syscall_ret(error);
}

/* For calls that need whole pages, all mapped. The caller holds the lock. */
static int check_mapped(const void *address, struct range r)
{
	if ((uintptr_t)address % PAGE_SIZE)
		return -EINVAL;
	return is_ours(r) && count_used(r) == r.count ? 0 : -ENOMEM;
}

static int protect(void *address, size_t size, int protection)
{
	struct range r = range_of(address, size);
	__lock_pages();
	int error = check_mapped(address, r);
	if (!error && size)
		error = __pnacl_protect(address, r.count * PAGE_SIZE, protection);
	for (size_t page = r.first; !error && page < r.first + r.count; page++)
		set_state(page, __pages[page] & KIND, protection);
	__unlock_pages();
	return error;
}

int __mprotect(void *address, size_t size, int protection)
{
	int error = protect(address, size, protection);
	if (error == -ENOMEM && made_room())
		error = protect(address, size, protection);
	return __syscall_ret(error);
}

int msync(void *address, size_t size, int flags)
{
	struct range r = range_of(address, size);
	__lock_pages();
	int error = check_mapped(address, r);
	__unlock_pages();
	return __syscall_ret(error || !size ? error : __pnacl_sync_map(address, r.count * PAGE_SIZE, flags));
}

enum { KEEP, CLEAR };

/* What advice does to a kind of page on Linux, or -errno if that cannot be done. */
static int effect_of(int advice, int kind)
{
	switch (advice) {
	case MADV_DONTNEED: /* The file of a changed page cannot be read again: it may be closed. */
		return kind == PRIVATE_ZEROS ? CLEAR : kind == CHANGED_FILE ? -EINVAL : KEEP;
	case MADV_FREE:
		return kind == PRIVATE_ZEROS ? CLEAR : -EINVAL;
	case MADV_REMOVE:
		return kind == SHARED_ZEROS ? CLEAR : kind == SHARED_FILE ? -EOPNOTSUPP : -EINVAL;
	case MADV_NORMAL ... MADV_WILLNEED:
	case MADV_DONTFORK ... MADV_PAGEOUT: /* about speed, child processes and core files */
		return KEEP;
	default:
		return -EINVAL;
	}
}

static int advise(struct range r, int advice)
{
	for (size_t page = r.first, end = page + r.count, run; page < end; page += run) {
		for (run = 1; page + run < end && __pages[page + run] == __pages[page];)
			run++;
		int kind = __pages[page] & KIND, result = effect_of(advice, kind);
		if (result == CLEAR)
			result = map_range((struct range){page, run}, __pages[page] & PROTECTION, kind, -1, 0);
		if (result < 0)
			return result;
	}
	return 0;
}

int __madvise(void *address, size_t size, int advice)
{
	struct range r = range_of(address, size);
	__lock_pages();
	int error = check_mapped(address, r) ?: advise(r, advice);
	__unlock_pages();
	return __syscall_ret(error);
}

int posix_madvise(void *address unused, size_t size unused, int advice)
{
	return advice < POSIX_MADV_NORMAL || advice > POSIX_MADV_DONTNEED ? EINVAL : 0;
}

weak_alias(__mmap, mmap);
weak_alias(__munmap, munmap);
weak_alias(__mprotect, mprotect);
weak_alias(__madvise, madvise);
