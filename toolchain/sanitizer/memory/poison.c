/* The poisoning that a program or libc++'s containers ask for. The shadow can say only how a granule starts, so the
   edges of a region that is not aligned stay usable. */
#include "memory.h"

static void set_usable(uintptr_t granule, size_t count, enum poison poison)
{
	*shadow_of(granule) = count >= GRANULE ? 0 : count ?: poison;
}

static size_t excess(uintptr_t a, uintptr_t b)
{
	return a > b ? a - b : 0;
}

void __asan_poison_memory_region(const volatile void *address, size_t size)
{
	uintptr_t start = (uintptr_t)address, end = start + size;
	for (uintptr_t at = round_down(start, GRANULE); at < end && size && options.allow_user_poisoning; at += GRANULE)
		if (at + usable_bytes(at) <= end && usable_bytes(at) > excess(start, at))
			set_usable(at, excess(start, at), BY_USER);
}

void __asan_unpoison_memory_region(const volatile void *address, size_t size)
{
	uintptr_t start = (uintptr_t)address, end = start + size;
	for (uintptr_t at = round_down(start, GRANULE); at < end && size && options.allow_user_poisoning; at += GRANULE)
		set_usable(at, MAX(usable_bytes(at), end - at), BY_USER);
}

int __asan_address_is_poisoned(const volatile void *address)
{
	return !__usable_prefix((uintptr_t)address, 1);
}

void *__asan_region_is_poisoned(void *start, size_t size)
{
	size_t usable = __usable_prefix((uintptr_t)start, size);
	return usable < size ? (char *)start + usable : 0;
}

struct range {
	uintptr_t start, end;
};

/* Works out anew the granules between two addresses. What shares one with the storage stays as usable as it was. */
static void annotate(struct range storage, struct range used, uintptr_t a, uintptr_t b)
{
	bool has_neighbour = storage.end % GRANULE && !is_poisoned(storage.end);
	uintptr_t stop = MIN(MAX(a, b), has_neighbour ? round_down(storage.end, GRANULE) : storage.end);
	for (uintptr_t at = round_down(MIN(a, b), GRANULE); at < stop && options.detect_container_overflow; at += GRANULE) {
		size_t before = MIN(excess(storage.start, at), usable_bytes(at));
		bool is_used = used.start < used.end && used.start < at + GRANULE;
		set_usable(at, MAX(before, is_used ? excess(used.end, at) : 0), SPARE_CAPACITY);
	}
}

#define RANGE(start, end) ((struct range){(uintptr_t)(start), (uintptr_t)(end)})

void __sanitizer_annotate_contiguous_container(const void *start, const void *end, const void *old_middle, const void *middle)
{
	annotate(RANGE(start, end), RANGE(start, middle), (uintptr_t)old_middle, (uintptr_t)middle);
}

void __sanitizer_annotate_double_ended_contiguous_container(const void *start, const void *end, const void *old_first,
							    const void *old_last, const void *first, const void *last)
{
	annotate(RANGE(start, end), RANGE(first, last), (uintptr_t)old_first, (uintptr_t)first);
	annotate(RANGE(start, end), RANGE(first, last), (uintptr_t)old_last, (uintptr_t)last);
}

int __sanitizer_verify_double_ended_contiguous_container(const void *start, const void *first, const void *last, const void *end)
{
	struct range storage = RANGE(start, end), used = RANGE(first, last);
	uintptr_t stop = storage.end % GRANULE && !is_poisoned(storage.end) ? round_down(storage.end, GRANULE) : storage.end;
	for (uintptr_t at = storage.start; at < stop && options.detect_container_overflow; at++)
		if (is_poisoned(at) == (used.start < used.end && at >= round_down(used.start, GRANULE) && at < used.end))
			return 0;
	return 1;
}

int __sanitizer_verify_contiguous_container(const void *start, const void *middle, const void *end)
{
	return __sanitizer_verify_double_ended_contiguous_container(start, start, middle, end);
}

/* libc tells the runtime which stack is in use, so a library of fibers need not. */
void __sanitizer_start_switch_fiber(void **saved, const void *stack unused, size_t size unused)
{
	if (saved)
		*saved = 0;
}

void __sanitizer_finish_switch_fiber(void *saved unused, const void **old_stack, size_t *old_size)
{
	struct thread *thread = this_thread();
	if (old_stack)
		*old_stack = (void *)thread->stack_start;
	if (old_size)
		*old_size = thread->stack_end - thread->stack_start;
}
