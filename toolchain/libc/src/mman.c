/* mmap and its kin. libc picks the addresses, so they are the same on every ISA: the highest
   run of free pages that fits, while the heap grows up from the other end. */
#include "port.h"

#define PAGE_COUNT (ARGUMENTS_START / PAGE_SIZE)

/* A page's state is 0 if it is free; otherwise its protection and these flags. */
enum { USED = 0x10, PRIVATE_ZEROS = 0x20, PROTECTION = PROT_READ | PROT_WRITE };

static unsigned char pages[PAGE_COUNT];
static size_t free_end = PAGE_COUNT; /* no page from here up is free */
static volatile int spin;

/* musl's locks turn themselves off while the last threads are still exiting. */
static void lock_pages(void)
{
	while (a_cas(&spin, 0, 1))
		__pnacl_futex_wait(&spin, 1, &(struct pnacl_time){.nanoseconds = 50000});
}

static void unlock_pages(void)
{
	a_store(&spin, 0);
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
		used += pages[r.first + i] != 0;
	return used;
}

static int is_free(struct range r)
{
	return is_ours(r) && !count_used(r);
}

/* Returns the first page of the run, or 0. */
static size_t find_free(size_t count)
{
	size_t lowest = __heap_start / PAGE_SIZE, run = 0;
	while (free_end > lowest && pages[free_end - 1])
		free_end--;
	for (size_t page = free_end; page-- > lowest;) {
		run = pages[page] ? 0 : run + 1;
		if (run == count)
			return page;
	}
	return 0;
}

static int map_range(struct range r, int protection, int flags, int fd, off_t offset)
{
	int error = __pnacl_map(start_of(r), r.count * PAGE_SIZE, protection, flags, fd, offset);
	int kind = flags == (MAP_PRIVATE | MAP_ANONYMOUS) ? PRIVATE_ZEROS : 0;
	if (!error)
		memset(pages + r.first, USED | kind | (protection & PROTECTION), r.count);
	return error;
}

static int unmap_range(struct range r)
{
	int error = __pnacl_unmap(start_of(r), r.count * PAGE_SIZE);
	if (error)
		return error;
	memset(pages + r.first, 0, r.count);
	if (free_end < r.first + r.count)
		free_end = r.first + r.count;
	return 0;
}

int __heap_pages_claim(uintptr_t address, size_t size)
{
	struct range r = range_of((void *)address, size);
	lock_pages();
	int error = is_free(r) ? map_range(r, PROTECTION, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) : -ENOMEM;
	unlock_pages();
	return error;
}

void __heap_pages_release(uintptr_t address, size_t size)
{
	lock_pages();
	unmap_range(range_of((void *)address, size));
	unlock_pages();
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
		r->first = find_free(r->count);
	return r->first ? 0 : -ENOMEM;
}

void *__mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
	int type = flags & MAP_TYPE, fixed = flags & (MAP_FIXED | MAP_FIXED_NOREPLACE);
	if (!size || offset < 0 || offset % PAGE_SIZE || (fixed && (uintptr_t)address % PAGE_SIZE) ||
	    type < MAP_SHARED || type > MAP_SHARED_VALIDATE || flags & MAP_HUGETLB)
		return (void *)__syscall_ret(-EINVAL);
	/* With no other process to share with, shared zeros are private ones. */
	int kind = flags & MAP_ANONYMOUS ? MAP_PRIVATE | MAP_ANONYMOUS : type == MAP_PRIVATE ? MAP_PRIVATE : MAP_SHARED;
	struct range r = range_of(address, size);
	lock_pages();
	int error = place(&r, flags) ?: map_range(r, protection, kind, flags & MAP_ANONYMOUS ? -1 : fd, offset);
	unlock_pages();
	return error ? (void *)__syscall_ret(error) : start_of(r);
}

int __munmap(void *address, size_t size)
{
	struct range r = range_of(address, size);
	if (!size || (uintptr_t)address % PAGE_SIZE || !is_ours(r))
		return __syscall_ret(-EINVAL);
	lock_pages();
	int error = unmap_range(r);
	unlock_pages();
	return __syscall_ret(error);
}

/* For calls that need whole pages, all mapped. The caller holds the lock. */
static int check_mapped(const void *address, struct range r)
{
	if ((uintptr_t)address % PAGE_SIZE)
		return -EINVAL;
	return is_ours(r) && count_used(r) == r.count ? 0 : -ENOMEM;
}

int __mprotect(void *address, size_t size, int protection)
{
	struct range r = range_of(address, size);
	lock_pages();
	int error = check_mapped(address, r);
	if (!error && size)
		error = __pnacl_protect(address, r.count * PAGE_SIZE, protection);
	for (size_t page = r.first; !error && page < r.first + r.count; page++)
		pages[page] = (pages[page] & ~PROTECTION) | (protection & PROTECTION);
	unlock_pages();
	return __syscall_ret(error);
}

int msync(void *address, size_t size, int flags)
{
	struct range r = range_of(address, size);
	lock_pages();
	int error = check_mapped(address, r);
	unlock_pages();
	return __syscall_ret(error || !size ? error : __pnacl_sync_map(address, r.count * PAGE_SIZE, flags));
}

/* Maps fresh zeros over the anonymous pages of r. */
static int discard(struct range r)
{
	int error = 0;
	for (size_t page = r.first, end = page + r.count, run; !error && page < end; page += run) {
		for (run = 1; page + run < end && pages[page + run] == pages[page];)
			run++;
		if (pages[page] & PRIVATE_ZEROS)
			error = map_range((struct range){page, run}, pages[page] & PROTECTION, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	}
	return error;
}

int __madvise(void *address, size_t size, int advice)
{
	struct range r = range_of(address, size);
	lock_pages();
	int error = check_mapped(address, r);
	if (!error && advice == MADV_DONTNEED)
		error = discard(r);
	unlock_pages();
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
