/* malloc, new and their kin. Each is the first frame of its backtraces, so none is inlined or calls another.
   The functions named __asan_* here are one call below them. */
#include "memory.h"

#include <malloc.h>

static struct {
	void (*allocated)(const volatile void *, size_t);
	void (*freed)(const volatile void *);
} hooks[5];
static unsigned hook_count;

weak void __sanitizer_malloc_hook(const volatile void *, size_t), __sanitizer_free_hook(const volatile void *);

int __sanitizer_install_malloc_and_free_hooks(void (*allocated)(const volatile void *, size_t), void (*freed)(const volatile void *))
{
	if (!allocated || !freed || hook_count == COUNT(hooks))
		return 0;
	hooks[hook_count].allocated = allocated, hooks[hook_count].freed = freed;
	return ++hook_count;
}

/* The backtrace from the caller of the function that this is in. */
#define CALLER(trace) (capture(trace, MOST_FRAMES, 1), trace)

static void suggest(const char *option)
{
	__report_heading("HINT: if you don't care about these errors you may set %s\n", option);
}

/* Yields null for malloc to return, if the options allow that. */
#define FAIL(may_return, error, kind, ...)                                  \
	({                                                                  \
		if (!(may_return) || !options.allocator_may_return_null) {  \
			CALLER(&trace);                                     \
			__begin_error(0);                                   \
			__report(__VA_ARGS__);                              \
			__report(" (thread T%u)\n", this_thread()->number); \
			__report_backtrace(trace.places, trace.count);      \
			suggest("allocator_may_return_null=1");             \
			__end_error(kind, &trace, true);                    \
		}                                                           \
		errno = error;                                              \
		(void *)0;                                                  \
	})

static noinline void *__asan_allocate(struct request request, bool zeroed, bool may_fail)
{
	struct backtrace trace;
	size_t largest = (size_t)MIN(options.max_allocation_size_mb ?: 1024, 1024) << 20;
	if (request.alignment & (request.alignment - 1) || request.alignment >= MEMORY_END)
		return FAIL(may_fail, EINVAL, "invalid-allocation-alignment", "invalid allocation alignment: %zu, alignment must be a power of two",
			    request.alignment);
	if (request.size > largest)
		return FAIL(may_fail, ENOMEM, "allocation-size-too-big", "requested allocation size 0x%zx exceeds maximum supported size of 0x%zx",
			    request.size, largest);
	void *block = __asan_allocate_block(request, zeroed);
	if (!block)
		return FAIL(may_fail, ENOMEM, "out-of-memory", "out of memory: allocator is trying to allocate 0x%zx bytes", request.size);
	if (__sanitizer_malloc_hook)
		__sanitizer_malloc_hook(block, request.size);
	for (unsigned i = 0; i < hook_count; i++)
		hooks[i].allocated(block, request.size);
	return block;
}

static struct chunk *chunk_of(const volatile void *block)
{
	struct chunk *c = __chunk_at((uintptr_t)block);
	return c && block_of(c) == (uintptr_t)block ? c : 0;
}

static struct chunk *live_chunk_of(const volatile void *block)
{
	struct chunk *c = chunk_of(block);
	return c && c->state == LIVE ? c : 0;
}

static void end_with_block(const char *kind, const void *block, const struct backtrace *trace, const char *option)
{
	__report_backtrace(trace->places, trace->count);
	__describe_address((uintptr_t)block, 1);
	if (option)
		suggest(option);
	__end_error(kind, trace, false);
}

static noinline void report_bad_free(void *block, const struct backtrace *trace)
{
	if (!__begin_error(trace))
		return;
	if (chunk_of(block))
		__report("attempting double-free on 0x%08zx in thread T%u:\n", (uintptr_t)block, this_thread()->number);
	else
		__report("attempting free on address which was not malloc()-ed: 0x%08zx in thread T%u\n", (uintptr_t)block, this_thread()->number);
	end_with_block(chunk_of(block) ? "double-free" : "bad-free", block, trace, 0);
}

static void report_alignment(const char *title, size_t alignment, const char *end)
{
	if (alignment)
		__report("  alignment of the %s %zu bytes%s\n", title, alignment, end);
	else
		__report("  alignment of the %s default-aligned%s\n", title, end);
}

static noinline void check_match(const struct chunk *c, struct request request, const struct backtrace *trace)
{
	static const char *const makers[] = {"malloc", "operator new", "operator new []"};
	static const char *const enders[] = {"free", "operator delete", "operator delete []"};
	size_t alignment = c->alignment_log ? 1u << c->alignment_log : 0;
	bool size_differs = request.size && request.size != c->size, alignment_differs = MAX(request.alignment, 1) != MAX(alignment, 1);
	void *block = (void *)block_of(c);
	if (c->family != request.family) {
		if (!options.alloc_dealloc_mismatch || !__begin_error(trace))
			return;
		__report("alloc-dealloc-mismatch (%s vs %s) on 0x%08zx\n", makers[c->family], enders[request.family], block_of(c));
		end_with_block("alloc-dealloc-mismatch", block, trace, "ASAN_OPTIONS=alloc_dealloc_mismatch=0");
	} else if (c->family != BY_MALLOC && (size_differs || alignment_differs) && options.new_delete_type_mismatch && __begin_error(trace)) {
		__report("new-delete-type-mismatch on 0x%08zx in thread T%u:\n  object passed to delete has wrong type:\n", block_of(c),
			 this_thread()->number);
		if (request.size)
			__report("  size of the allocated type:   %zu bytes;\n  size of the deallocated type: %zu bytes.\n", c->size, request.size);
		if (alignment_differs) {
			report_alignment("allocated type:  ", alignment, ";");
			report_alignment("deallocated type:", request.alignment, ".");
		}
		end_with_block("new-delete-type-mismatch", block, trace, "ASAN_OPTIONS=new_delete_type_mismatch=0");
	}
}

static noinline void __asan_release(void *block, struct request request)
{
	struct backtrace trace;
	struct chunk *c = live_chunk_of(block);
	if (c) {
		bool is_plain = c->family == request.family && !c->alignment_log && !request.alignment && (!request.size || request.size == c->size);
		if (!is_plain && __asan_init && (c->family != BY_MALLOC || request.family != BY_MALLOC))
			check_match(c, request, CALLER(&trace));
		if (__sanitizer_free_hook)
			__sanitizer_free_hook(block);
		for (unsigned i = 0; i < hook_count; i++)
			hooks[i].freed(block);
	}
	if (!c || !__asan_free_block(c))
		report_bad_free(block, CALLER(&trace));
}

static noinline void *__asan_refuse_array(size_t count, size_t each)
{
	struct backtrace trace;
	return FAIL(true, ENOMEM, "calloc-overflow", "calloc parameters overflow: count * size (%zu * %zu) cannot be represented in type size_t",
		    count, each);
}

noinline void *malloc(size_t size)
{
	return __asan_allocate((struct request){.size = size}, false, true);
}

noinline void free(void *block)
{
	if (block)
		__asan_release(block, (struct request){0});
}

noinline void *calloc(size_t count, size_t each)
{
	size_t size;
	if (__builtin_mul_overflow(count, each, &size))
		return __asan_refuse_array(count, each);
	return __asan_allocate((struct request){.size = size}, true, true);
}

/* A block always moves, so that a use of the old one shows. */
noinline void *realloc(void *block, size_t size)
{
	struct chunk *c = live_chunk_of(block);
	void *moved = block && !c ? 0 : __asan_allocate((struct request){.size = size}, false, true);
	if (moved && c)
		memcpy(moved, block, MIN(size, c->size));
	if (block && (moved || !c))
		__asan_release(block, (struct request){0});
	return moved;
}

/* libc makes memalign, posix_memalign, valloc and reallocarray out of these. */
noinline void *aligned_alloc(size_t alignment, size_t size)
{
	return __asan_allocate((struct request){size, alignment, BY_MALLOC}, false, true);
}

noinline size_t malloc_usable_size(void *block)
{
	struct backtrace trace;
	struct chunk *c = live_chunk_of(block);
	if (block && !c && (capture(&trace, MOST_FRAMES, 0), __begin_error(&trace))) {
		__report("attempting to call malloc_usable_size() for pointer which is not owned: 0x%08zx\n", (uintptr_t)block);
		end_with_block("bad-malloc_usable_size", block, &trace, 0);
	}
	return c ? c->size : 0;
}

/* C++'s operators, by their mangled names. As in clang's runtime, one that would throw reports instead. */
#define NEW(name, family, alignment, may_fail, ...)                                                       \
	INTERCEPT(void *, name, size_t size __VA_OPT__(, ) __VA_ARGS__)                                   \
	{                                                                                                 \
		return __asan_allocate((struct request){size, alignment, family}, false, may_fail);       \
	}

#define DELETE(name, family, size, alignment, ...)                                                        \
	INTERCEPT(void, name, void *block __VA_OPT__(, ) __VA_ARGS__)                                     \
	{                                                                                                 \
		if (block)                                                                                \
			__asan_release(block, (struct request){size, alignment, family});                 \
	}

#define OPERATORS(new, delete, family)                                                                    \
	NEW(new, family, 0, false)                                                                        \
	NEW(new##RKSt9nothrow_t, family, 0, true, void *tag unused)                                       \
	NEW(new##St11align_val_t, family, alignment, false, size_t alignment)                             \
	NEW(new##St11align_val_tRKSt9nothrow_t, family, alignment, true, size_t alignment, void *tag unused) \
	DELETE(delete, family, 0, 0)                                                                      \
	DELETE(delete##m, family, size, 0, size_t size)                                                   \
	DELETE(delete##RKSt9nothrow_t, family, 0, 0, void *tag unused)                                    \
	DELETE(delete##St11align_val_t, family, 0, alignment, size_t alignment)                           \
	DELETE(delete##mSt11align_val_t, family, size, alignment, size_t size, size_t alignment)          \
	DELETE(delete##St11align_val_tRKSt9nothrow_t, family, 0, alignment, size_t alignment, void *tag unused)

OPERATORS(_Znwm, _ZdlPv, BY_NEW)
OPERATORS(_Znam, _ZdaPv, BY_NEW_ARRAY)

int __sanitizer_get_ownership(const volatile void *block)
{
	return !!live_chunk_of(block);
}

size_t __sanitizer_get_allocated_size(const volatile void *block)
{
	return malloc_usable_size((void *)block);
}

const void *__sanitizer_get_allocated_begin(const void *address)
{
	struct chunk *c = __chunk_at((uintptr_t)address);
	return c && c->state == LIVE && (uintptr_t)address - block_of(c) < MAX(c->size, 1) ? (void *)block_of(c) : 0;
}

size_t __sanitizer_get_estimated_allocated_size(size_t size) { return size; }
size_t __sanitizer_get_current_allocated_bytes(void) { return __heap_usage.bytes; }
size_t __sanitizer_get_heap_size(void) { return __heap_usage.mapped; }
size_t __sanitizer_get_free_bytes(void) { return __heap_usage.mapped - __heap_usage.bytes; }
