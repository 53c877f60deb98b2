/* What instrumented functions call for their frames. To show a use after return, a frame comes from a pool, in turns,
   and not from the stack. A function that gets none falls back on the stack. */
#include "memory.h"

int __asan_option_detect_stack_use_after_return;

/* The bytes of one pool. Memory must hold those of a thousand threads. */
enum { FIRST_THREADS_POOL = 2 * PAGE_SIZE, OTHER_POOL = PAGE_SIZE };

static size_t frame_size(unsigned class)
{
	return SMALLEST_FRAME << class;
}

/* Instrumented code frees a frame through this pointer in its last word. */
static uint8_t **flag_of(uintptr_t frame, unsigned class)
{
	return (uint8_t **)(frame + frame_size(class)) - 1;
}

static bool is_in_context(uintptr_t *start, uintptr_t *end)
{
	return __context_stack && __context_stack(start, end);
}

/* The link gives each such function some of the real stack, so a frame that is not above `depth` is abandoned. */
void __collect_frames(uintptr_t depth)
{
	struct thread *thread = this_thread();
	thread->has_unwound = false;
	for (unsigned class = 0; thread->pools && class < FRAME_CLASSES; class++) {
		struct frame_pool *pool = &thread->pools[class];
		uint8_t *end = pool->is_taken + pool->count;
		for (uint8_t *flag = pool->is_taken; flag < end && (flag = memchr(flag, 1, end - flag)); flag++) {
			uintptr_t frame = pool->start + (flag - pool->is_taken) * frame_size(class);
			if (((struct frame *)frame)->depth <= depth) {
				__fill_shadow(frame, frame_size(class), RETURNED);
				*flag = 0;
			}
		}
	}
}

static noinline void open_pool(struct thread *thread, unsigned class)
{
	size_t size = MAX(thread == &__first_thread ? FIRST_THREADS_POOL : OTHER_POOL, round_up(4 * frame_size(class), PAGE_SIZE));
	unsigned count = size / (frame_size(class) + 1);
	lock_memory();
	uintptr_t start = __claim_span(size, 0);
	if (start)
		thread->pools[class] = (struct frame_pool){start, (uint8_t *)start + count * frame_size(class), count, 0};
	unlock_memory();
}

/* Returns 0 if the pool's next frame is taken. */
static always_inline uintptr_t take_next(struct frame_pool *pool, unsigned class, size_t size, uintptr_t depth)
{
	unsigned index = pool->next;
	uint8_t *flag = &pool->is_taken[index];
	uintptr_t frame = pool->start + index * frame_size(class);
	pool->next = index + 1 < pool->count ? index + 1 : 0;
	if (unlikely(*flag))
		return 0;
	*flag = 1;
	*flag_of(frame, class) = flag;
	((struct frame *)frame)->depth = depth;
	if (__builtin_constant_p(class) && class < 4)
		__builtin_memset(shadow_of(frame), 0, frame_size(class) / GRANULE);
	else
		__fill_shadow(frame, size, 0);
	return frame;
}

static noinline uintptr_t __asan_take_frame(unsigned class, size_t size, uintptr_t depth)
{
	enum { TRIES = 16 };
	struct thread *thread = this_thread();
	/* A context may move to another thread, and outlive this one's pools. */
	if (!thread->pools || is_in_context(0, 0))
		return 0;
	if (thread->has_unwound)
		__collect_frames(depth);
	struct frame_pool *pool = &thread->pools[class];
	if (!pool->start)
		open_pool(thread, class);
	uintptr_t frame = 0;
	for (unsigned tries = MIN(TRIES, pool->count); tries && !frame; tries--)
		frame = take_next(pool, class, size, depth);
	return frame;
}

/* Its depth is the same for every class, since it calls nothing that would make the link enlarge its frame. */
static always_inline uintptr_t take_frame(unsigned class, size_t size)
{
	uintptr_t depth = (uintptr_t)__builtin_frame_address(0), frame = 0;
	struct thread *thread = __this_thread;
	if (class < 4 && !__context_stack && likely(thread && thread->pools && !thread->has_unwound && thread->pools[class].start))
		frame = take_next(&thread->pools[class], class, size, depth);
	return frame ?: __asan_take_frame(class, size, depth);
}

#define FRAME_CLASS(class)                                                                                                          \
	noinline uintptr_t __asan_stack_malloc_##class(size_t size) { return take_frame(class, size); }                             \
	weak_alias(__asan_stack_malloc_##class, __asan_stack_malloc_always_##class);                                                \
	void __asan_stack_free_##class(uintptr_t frame, size_t size)                                                                \
	{                                                                                                                           \
		__fill_shadow(frame, size, RETURNED);                                                                               \
		**flag_of(frame, class) = 0;                                                                                        \
	}

FRAME_CLASS(0) FRAME_CLASS(1) FRAME_CLASS(2) FRAME_CLASS(3) FRAME_CLASS(4) FRAME_CLASS(5)
FRAME_CLASS(6) FRAME_CLASS(7) FRAME_CLASS(8) FRAME_CLASS(9) FRAME_CLASS(10)

/* The functions that a longjmp or an exception passes do not unpoison their frames, and it is not known how many they
   are. The link calls this wherever one starts, so also in code that is not instrumented. */
noinline void __asan_handle_no_return(void)
{
	struct thread *thread = this_thread();
	uintptr_t start = thread->stack_start, end = thread->stack_end;
	uintptr_t here = round_down((uintptr_t)__builtin_frame_address(0), GRANULE);
	thread->has_unwound |= !is_in_context(&start, &end);
	if (here < start || here >= end) /* -z stack-size has moved the thread */
		end = __adopt_thread()->stack_end;
	__fill_shadow(here, round_down(end, GRANULE) - here, 0);
}

#define SET_SHADOW(byte) \
	void __asan_set_shadow_##byte(uintptr_t shadow, size_t count) { __fill_shadow((shadow - SHADOW_START) * GRANULE, count * GRANULE, 0x##byte); }

SET_SHADOW(00) SET_SHADOW(01) SET_SHADOW(02) SET_SHADOW(03) SET_SHADOW(04) SET_SHADOW(05) SET_SHADOW(06) SET_SHADOW(07)
SET_SHADOW(f1) SET_SHADOW(f2) SET_SHADOW(f3) SET_SHADOW(f5) SET_SHADOW(f8)

void __asan_alloca_poison(uintptr_t start, size_t size)
{
	enum { REDZONE = 32 };
	uintptr_t last = round_down(start + size, GRANULE);
	__fill_shadow(start - REDZONE, REDZONE, LEFT_OF_ALLOCA);
	__fill_shadow(last, round_up(start + size, REDZONE) + REDZONE - last, RIGHT_OF_ALLOCA);
	__unpoison(last, size % GRANULE);
}

void __asan_allocas_unpoison(uintptr_t start, uintptr_t end)
{
	if (start && start < end)
		__fill_shadow(start, round_down(end - start, GRANULE), 0);
}

static const struct frame *checked_frame(uintptr_t start)
{
	const struct frame *frame = (const struct frame *)start;
	bool is_sound = (frame->magic == LIVE_FRAME || frame->magic == RETIRED_FRAME) &&
			(uintptr_t)frame->variables - PAGE_SIZE < __heap_start - PAGE_SIZE &&
			(uintptr_t)frame->function - PAGE_SIZE < __heap_start - PAGE_SIZE;
	return is_sound ? frame : 0;
}

/* A frame starts with the nearest run of its left redzone. */
static const struct frame *frame_on_stack(uintptr_t address, uintptr_t stack_start)
{
	uintptr_t at = round_down(address, GRANULE);
	while (at > stack_start && *shadow_of(at) != LEFT_OF_FRAME)
		at -= GRANULE;
	while (at > stack_start && *shadow_of(at - GRANULE) == LEFT_OF_FRAME)
		at -= GRANULE;
	return *shadow_of(at) == LEFT_OF_FRAME ? checked_frame(at) : 0;
}

const struct frame *__find_frame(uintptr_t address, struct thread **owner)
{
	__adopt_thread(); /* for the bounds of a stack that has moved */
	for (struct thread *thread = __running_threads; (*owner = thread); thread = thread->next_running) {
		if (address >= thread->stack_start && address < thread->stack_end)
			return frame_on_stack(address, thread->stack_start);
		for (unsigned class = 0; thread->pools && class < FRAME_CLASSES; class++)
			if (address - thread->pools[class].start < thread->pools[class].count * frame_size(class))
				return checked_frame(round_down(address, frame_size(class)));
	}
	return 0;
}
