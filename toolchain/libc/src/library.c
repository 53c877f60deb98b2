/* A library's start and end, and the threads of its callers. See docs/modules.md.
   A host may make many instances, so the start maps nothing if it can. */
#include "interrupt.h"
#include "sanitizer_hooks.h"
#include "stdio_impl.h"

#include <stdlib.h>

typedef void constructor(int, char **, char **);
extern constructor *const __init_array_start[], *const __init_array_end[];
extern const struct {
	const void *image;
	unsigned image_size, size, align;
} __pnacl_tls;

void __pnacl_set_thread_pointer(void *);
hidden void __schedule_destructors(void);
hidden size_t __stack_size(const pthread_attr_t *);

/* Each is null in a library that does not use the stream. */
extern weak FILE *volatile __stdin_used, *volatile __stdout_used, *volatile __stderr_used;

/* The file that has this also has the real lock of the thread list. Others have a stand-in that does nothing. */
hidden void (*const __wants_thread_list)(void *) = __pthread_exit;

static pthread_t first_thread;
static pthread_t stand_in; /* for a caller until it has a thread; its thread-locals are all zero */

/* Returns zeros that last for ever. It is only for use before the heap. */
static runs_once void *reserve(size_t size)
{
	static _Alignas(16) char room[3072];
	static size_t used;
	size = round_up(size, 16);
	if (size <= sizeof room - used)
		return room + (used += size) - size;
	void *pages = (void *)__heap_start;
	size = round_up(size, PAGE_SIZE);
	if (__pnacl_map(pages, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) < 0) {
		static const char message[] = "pnacl: out of memory while the library starts\n";
		__pnacl_write(2, message, sizeof message - 1);
		__pnacl_exit(127);
	}
	__heap_start += size;
	return pages;
}

static pthread_t new_thread(void *memory, void **keys, char *stack_limit, char *stack)
{
	pthread_t thread = __copy_tls(memory);
	thread->self = thread->next = thread->prev = thread;
	thread->tid = __pnacl_thread_id();
	thread->detach_state = DT_JOINABLE;
	thread->locale = &libc.global_locale;
	thread->robust_list.head = &thread->robust_list.head;
	thread->tsd = keys;
	thread->stack = stack;
	thread->stack_size = stack - stack_limit;
	return thread;
}

static void lock_stream(FILE *volatile *used)
{
	if (used && *used)
		(*used)->lock = 0;
}

/* A second caller may come while the first holds a lock, so libc acts from the start as if it had two threads. */
static void turn_locks_on(void)
{
	libc.can_do_threads = libc.threaded = libc.need_locks = libc.threads_minus_1 = 1;
	lock_stream(&__stdin_used);
	lock_stream(&__stdout_used);
	lock_stream(&__stderr_used);
}

static runs_once void load_environment(void)
{
	size_t size = __pnacl_environment(0, 0), count = 0;
	char *text = reserve(size);
	if (size)
		__pnacl_environment(text, size);
	for (size_t i = 0; i < size; i++)
		count += !text[i];
	char **list = __environ = reserve((count + 1) * sizeof *list);
	for (size_t i = 0; i < size; i++)
		if (i == 0 || !text[i - 1])
			*list++ = text + i;
}

/* Not in line, so that no use of the thread pointer moves before its change. */
static noinline runs_once void construct(void)
{
	static char name[] = "library", *arguments[] = {name, 0};
	__progname = __progname_full = name;
	turn_locks_on();
	if (__may_have_constructors() || __may_read_elsewhere(&__environ))
		load_environment();
	if (__sanitizer_start)
		__sanitizer_start(0);
	/* A host may never close the library, so each line goes out at once. */
	if (&__stdout_used && __stdout_used)
		__stdout_used->flags |= F_SVB;
	__schedule_destructors();
	size_t constructors = ((uintptr_t)__init_array_end - (uintptr_t)__init_array_start) / sizeof(void *);
	for (size_t i = 0; __may_have_constructors() && i < constructors; i++)
		__init_array_start[i](1, arguments, __environ);
}

/* The linker's _start calls this. */
runs_once void __pnacl_start_library(void)
{
	size_t alignment = __pnacl_tls.align > 16 ? __pnacl_tls.align : 16;
	__heap_start = __pnacl_heap_start();
	libc.tls_size = round_up(sizeof(struct pthread) + alignment + __pnacl_tls.size, 16);
	char *memory = reserve(2 * libc.tls_size), *top = (char *)MEMORY_END;
	/* The stack's lowest page is for __pnacl_add_caller. */
	first_thread = new_thread(memory, __pthread_tsd_main, top - MAIN_STACK_SIZE + PAGE_SIZE, top);
	stand_in = (pthread_t)round_up((uintptr_t)memory + libc.tls_size + sizeof(struct pthread), alignment) - 1;
	__pnacl_set_thread_pointer(TP_ADJ(first_thread));
	construct();
}

void __pnacl_close_library(void)
{
	exit(0);
}

/* From the bottom: a guard, the stack, the descriptor and thread-locals, and the values of keys. */
static noinline pthread_t map_thread(void)
{
	pthread_attr_t usual = {._a_stacksize = __default_stacksize};
	size_t size = PAGE_SIZE + round_up(__stack_size(&usual) + libc.tls_size + __pthread_tsd_size, PAGE_SIZE);
	char *map = __mmap(0, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (map == MAP_FAILED)
		return 0;
	if (__mprotect(map + PAGE_SIZE, size - PAGE_SIZE, PROT_READ | PROT_WRITE)) {
		__munmap(map, size);
		return 0;
	}
	char *keys = map + size - __pthread_tsd_size, *stack = keys - libc.tls_size;
	pthread_t thread = new_thread(stack, (void **)keys, map + PAGE_SIZE, stack);
	thread->guard_size = PAGE_SIZE;
	return thread;
}

/* Deleting a key, among other things, visits the ring of all threads. */
static noinline void join_threads(pthread_t self)
{
	if (__open_inbox)
		__open_inbox();
	__tl_lock();
	libc.threads_minus_1++;
	self->next = first_thread->next;
	self->prev = first_thread;
	self->next->prev = self->prev->next = self;
	__tl_unlock();
}

uint64_t __pnacl_add_caller(void)
{
	stand_in->self = stand_in;
	stand_in->tid = __pnacl_thread_id();
	__pnacl_set_thread_pointer(TP_ADJ(stand_in));
	pthread_t self = map_thread();
	if (!self)
		return 0;
	__pnacl_set_thread_pointer(TP_ADJ(self));
	join_threads(self);
	uintptr_t top = (uintptr_t)self->stack;
	return (uint64_t)(top - self->stack_size) << 32 | top;
}
