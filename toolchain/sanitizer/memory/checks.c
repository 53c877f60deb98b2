/* What instrumented code calls for its accesses. The link takes this file only for -fsanitize=address. */
#include "memory.h"

/* libc has started the runtime before any constructor. */
void __asan_init(void) {}
void __asan_version_mismatch_check_v8(void) {}

/* The link lets no function with this prefix be reached by a tail call, so two frames are always ours. */
static noinline void __asan_report_caller(uintptr_t address, size_t size, enum access access, bool is_fatal)
{
	struct backtrace trace;
	capture(&trace, MOST_FRAMES, 2);
	__report_access(address, size, access, is_fatal, &trace);
}

/* LLVM calls the first when its own test has failed, and the second, in a huge function, to make the test. */
#define ENTRIES(reporter, checker, size, access, is_fatal, ...)                                                       \
	noinline void __asan_report_##reporter(uintptr_t address __VA_ARGS__) { __asan_report_caller(address, size, access, is_fatal); } \
	noinline void __asan_##checker(uintptr_t address __VA_ARGS__)                                                 \
	{                                                                                                             \
		if (unlikely(*shadow_of(address) || size > GRANULE || address % GRANULE + size > GRANULE) &&         \
		    __usable_prefix(address, size) != size)                                                           \
			__asan_report_caller(address, size, access, is_fatal);                                                      \
	}

#define EACH_KIND(suffix, checker_suffix, size, ...)                                                \
	ENTRIES(load##suffix, load##checker_suffix, size, READ, true, __VA_ARGS__)                  \
	ENTRIES(store##suffix, store##checker_suffix, size, WRITE, true, __VA_ARGS__)               \
	ENTRIES(load##suffix##_noabort, load##checker_suffix##_noabort, size, READ, false, __VA_ARGS__) \
	ENTRIES(store##suffix##_noabort, store##checker_suffix##_noabort, size, WRITE, false, __VA_ARGS__)

EACH_KIND(1, 1, 1, ) EACH_KIND(2, 2, 2, ) EACH_KIND(4, 4, 4, ) EACH_KIND(8, 8, 8, ) EACH_KIND(16, 16, 16, )
EACH_KIND(_n, N, size, , size_t size)

noinline void *__asan_memcpy(void *to, const void *from, size_t size)
{
	if (to != from && (ssize_t)size > 0) /* a struct may be assigned to itself */
		check_apart("memcpy", to, size, from, size);
	check_range(from, size, READ);
	check_range(to, size, WRITE);
	return memmove(to, from, size);
}

noinline void *__asan_memmove(void *to, const void *from, size_t size)
{
	check_range(from, size, READ);
	check_range(to, size, WRITE);
	return memmove(to, from, size);
}

noinline void *__asan_memset(void *to, int byte, size_t size)
{
	check_range(to, size, WRITE);
	return memset(to, byte, size);
}

/* The count before an array of objects shares its granule with the first of them, so it cannot be poisoned. */
void __asan_poison_cxx_array_cookie(size_t *count unused) {}

/* A freed array has no objects to destroy, and its second delete is reported next. */
size_t __asan_load_cxx_array_cookie(size_t *count)
{
	return *shadow_of((uintptr_t)count) == FREED ? 0 : *count;
}
