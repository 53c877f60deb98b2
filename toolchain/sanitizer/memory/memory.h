/* What the parts of the address and leak sanitizers share.

   Each 8 bytes of memory, a granule, have one byte of shadow. It is 0 if all 8 may be used, 1 to 7 if only so many
   at the start may, and otherwise one of the poisons below. LLVM's pass writes the tests of it into the program. */
#ifndef SANITIZER_MEMORY_H
#define SANITIZER_MEMORY_H

#include "common.h"
#include "interrupt.h"
#include "pages.h"
#include "sanitizer_hooks.h"

#include <sanitizer/allocator_interface.h>
#include <sanitizer/asan_interface.h>
#include <sanitizer/lsan_interface.h>

/* Objects hold the offset, so it can never change. The driver gives it to clang. */
enum { GRANULE = 8, SHADOW_START = SHADOW_OFFSET, SHADOW_END = SHADOW_START + MEMORY_END / GRANULE };

enum poison {
	LEFT_OF_ALLOCA = 0xca,
	RIGHT_OF_ALLOCA = 0xcb,
	LEFT_OF_FRAME = 0xf1,
	WITHIN_FRAME = 0xf2,
	RIGHT_OF_FRAME = 0xf3,
	RETURNED = 0xf5,
	NOT_YET_CONSTRUCTED = 0xf6,
	BY_USER = 0xf7,
	OUT_OF_SCOPE = 0xf8,
	AROUND_GLOBAL = 0xf9,
	AROUND_BLOCK = 0xfa,
	SPARE_CAPACITY = 0xfc,
	FREED = 0xfd,
	ZERO_PAGE = 0xfe,
};

static inline uint8_t *shadow_of(uintptr_t address)
{
	return (uint8_t *)(address / GRANULE + SHADOW_START);
}

static inline bool has_shadow(uintptr_t address)
{
	return address < SHADOW_START || (address >= SHADOW_END && address < MEMORY_END);
}

/* How many bytes of the address's granule may be used. */
static inline unsigned usable_bytes(uintptr_t address)
{
	uint8_t shadow = *shadow_of(address);
	return !shadow ? GRANULE : shadow < GRANULE ? shadow : 0;
}

static inline bool is_poisoned(uintptr_t address)
{
	return address % GRANULE >= usable_bytes(address);
}

static inline uintptr_t round_down(uintptr_t address, size_t unit)
{
	return address & -unit;
}

/* shadow.c. An address is aligned to a granule. */

hidden extern bool __is_program; /* and not a library */

hidden void __fill_shadow(uintptr_t address, size_t size, uint8_t shadow);
/* Makes exactly `size` bytes usable. */
hidden void __unpoison(uintptr_t address, size_t size);
/* The offset of the first byte that may not be used, or else the size. Any range will do. */
hidden size_t __usable_prefix(uintptr_t address, size_t size);

/* A span is a run of pages of the runtime's. In one of the heap, chunks of one size follow a margin. */
struct span {
	uintptr_t start;
	size_t size, chunk_size; /* the last is 0 in a span of records */
};

hidden extern struct span __spans[PAGE_COUNT]; /* by page */
/* Returns zeros, or 0. */
hidden uintptr_t __claim_span(size_t size, size_t chunk_size);
hidden void __release_span(struct span);

/* One lock guards the spans, the heap, the traces and the list of threads. */
hidden extern volatile int __sanitizer_lock[1];

static inline void lock_memory(void)
{
	__safepoints_off++;
	LOCK(__sanitizer_lock);
}

static inline void unlock_memory(void)
{
	UNLOCK(__sanitizer_lock);
	__safepoints_off--;
}

/* traces.c. These need the lock, and return null if memory is short. */

/* A backtrace that is stored once, and for ever. */
struct trace {
	struct trace *next;
	struct leaks *leaks; /* during a leak check */
	unsigned hash, count, places[];
};

hidden extern size_t __trace_count;
hidden void *__allocate_record(size_t size);
hidden struct trace *__store_trace(const struct backtrace *);
/* The backtrace of malloc or the like, which is three calls up. */
hidden struct trace *__sanitizer_trace_of_path(void);

/* threads.c */

enum { FRAME_CLASSES = 11, SMALLEST_FRAME = 64 };

/* Frames of one size for the variables whose address is taken. One stays poisoned for a while after its function returns. */
struct frame_pool {
	uintptr_t start;
	uint8_t *is_taken;
	unsigned count, next;
};

struct thread {
	struct thread *next_running, *parent;
	struct trace *creation;
	unsigned number, described_in;
	bool is_running, has_unwound;
	uintptr_t stack_start, stack_end;
	void *(*function)(void *), *argument;
	struct frame_pool *pools; /* of each class, once it has started and until it ends */
};

hidden extern struct thread *__running_threads, __first_thread;
hidden extern _Thread_local struct thread *__this_thread;
/* It takes the lock. */
hidden struct thread *__adopt_thread(void);

static inline struct thread *this_thread(void)
{
	return __this_thread ?: __adopt_thread();
}

/* stack.c */

/* LLVM's pass puts this at the start of each frame, and the link fills in the function. */
struct frame {
	enum { LIVE_FRAME = 0x41b58ab3, RETIRED_FRAME = 0x45e0360e } magic;
	const char *variables, *function;
	uintptr_t depth; /* of a pool's frame: the stack pointer when it was taken */
};

/* The frame that holds an address, or null, and the thread on whose stack it is, or null. */
hidden const struct frame *__find_frame(uintptr_t address, struct thread **);
extern int __asan_option_detect_stack_use_after_return; /* each function with a frame reads it */
/* Frees the calling thread's frames that a longjmp or an exception has left behind. */
hidden void __collect_frames(uintptr_t depth);

/* globals.c */

struct global {
	uintptr_t start;
	size_t size, size_with_redzone;
	const char *name, *module;
	uintptr_t awaits_constructor;
	const char *position; /* FILE:LINE, from the link, or null */
	uintptr_t odr_indicator;
};

struct globals {
	struct globals *next;
	struct global *first;
	size_t count;
};

hidden extern struct globals *__globals;

/* heap.c */

enum family { BY_MALLOC, BY_NEW, BY_NEW_ARRAY };
enum mark { UNSEEN, REACHED, IGNORED, INDIRECT };

/* A chunk is this header, the rest of a redzone, and the program's block. The next chunk's redzone follows. */
struct chunk {
	enum : uint8_t { LIVE = 0xa1, DEAD = 0xd7 } state;
	uint8_t family : 4, mark : 4;
	uint8_t redzone_log, alignment_log; /* the second is 0 unless an alignment was asked for */
	size_t size;
	struct trace *trace;
	struct thread *thread;
};

/* This takes the place of a freed block. */
struct remains {
	struct chunk *next;
	struct trace *trace;
	struct thread *thread;
};

enum { SPAN_MARGIN = 1024 };

static inline uintptr_t block_of(const struct chunk *c)
{
	return round_up((uintptr_t)c + (1u << c->redzone_log), 1u << c->alignment_log);
}

/* As for clang's runtime, an empty block counts as one byte, though that may not be used. */
static inline size_t shown_size(const struct chunk *c)
{
	return c->size ?: 1;
}

static inline struct remains *remains_of(const struct chunk *c)
{
	return (struct remains *)block_of(c);
}

static inline size_t chunks_in(const struct span *span)
{
	return span->chunk_size ? (span->size - 2 * SPAN_MARGIN) / span->chunk_size : 0;
}

static inline struct chunk *chunk_in(const struct span *span, size_t index)
{
	return (struct chunk *)(span->start + SPAN_MARGIN + index * span->chunk_size);
}

/* Code that is not instrumented may have written over a header, so only one that makes sense is believed. */
hidden bool __is_sound(const struct chunk *);
/* The chunk that the address lies in, if it has ever held a block. */
hidden struct chunk *__chunk_at(uintptr_t address);

struct request {
	size_t size, alignment; /* either may be 0 for a delete that does not say */
	enum family family;
};

hidden extern struct heap_usage {
	size_t blocks, bytes, mapped;
} __heap_usage;
hidden extern _Thread_local int __leaks_ignored;

/* The link lets no function named __asan_* be reached by a tail call, so the frames of these two can be counted. */

/* Returns null if memory is short. The block holds whatever was there, unless it is to be zeroed. */
hidden void *__asan_allocate_block(struct request, bool zeroed);
/* Returns false if another thread has just freed it. */
hidden bool __asan_free_block(struct chunk *);

/* describe.c, errors.c */

/* Says what lies at or near an address, and where it came from. */
hidden void __describe_address(uintptr_t address, size_t size);
hidden void __describe_thread(struct thread *);
hidden void __describe_shadow(uintptr_t address);
hidden extern unsigned __error_count;

static inline const char *tool_name(void)
{
	return __asan_init ? "AddressSanitizer" : "LeakSanitizer";
}

/* An error is __begin_error, the rest of its first line, the details, and __end_error. The first returns false for a
   place that has been reported before, as only one that is not fatal can have been. */
hidden bool __begin_error(const struct backtrace *);
hidden void __end_error(const char *kind, const struct backtrace *, bool is_fatal);

enum access { READ, WRITE };

hidden void __report_access(uintptr_t address, size_t size, enum access, bool is_fatal, const struct backtrace *);

/* The backtraces of these two start at their caller, which stands in for a function of libc. */
hidden void __asan_report_range(uintptr_t address, size_t size, enum access);
hidden void __asan_report_overlap(const char *function, uintptr_t first, size_t first_size, uintptr_t second, size_t second_size);

static always_inline void check_range(const void *start, size_t size, enum access access)
{
	if (unlikely(__usable_prefix((uintptr_t)start, size) != size))
		__asan_report_range((uintptr_t)start, size, access);
}

static always_inline void check_apart(const char *function, const void *first, size_t first_size, const void *second, size_t second_size)
{
	uintptr_t a = (uintptr_t)first, b = (uintptr_t)second;
	if (unlikely(a + first_size > b && b + second_size > a) && first_size && second_size)
		__asan_report_overlap(function, a, first_size, b, second_size);
}

/* The link sends the program's calls of a function to its interceptor. */
#define INTERCEPT(result, name, ...) noinline result __interceptor_##name(__VA_ARGS__)

#endif
