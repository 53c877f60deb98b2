/* What musl's pthreads need underneath. */
#include "interrupt.h"
#include "pages.h"
#include "sanitizer_hooks.h"

#include <stdarg.h>

/* Only locals whose address is taken live on this stack. Memory holds only 474 of the usual size, so the last
   threads get musl's own default, less some room for their thread-local storage in the same two pages. */
enum { USUAL_STACK = 2 << 20, CROWDED_STACK = 120 << 10, CROWD = 400 };

unsigned __default_stacksize = USUAL_STACK;
unsigned __default_guardsize = PAGE_SIZE;

enum { SIZE_CHOSEN = 8 }; /* a word of the attributes that musl does not use */

/* pthread_create calls this. A size that the program chose stays; see muslEdits. */
hidden size_t __stack_size(const pthread_attr_t *attributes)
{
	int is_default = attributes->_a_stacksize == USUAL_STACK && !attributes->__u.__i[SIZE_CHOSEN];
	return is_default && libc.threads_minus_1 >= CROWD ? CROWDED_STACK : attributes->_a_stacksize;
}

enum { NAME_SIZE = 16 };

static _Thread_local char own_name[NAME_SIZE];

static int start_thread(void *argument)
{
	struct thread_start *start = argument;
	__pthread_self()->tid = __pnacl_thread_id();
	if (__open_inbox)
		__open_inbox();
	return start->function(start->argument);
}

/* Only pthread_create calls this, and it holds the thread list's lock. */
int __clone(int (*function)(void *), void *stack, int flags unused, void *argument, ...)
{
	va_list rest;
	va_start(rest, argument);
	int *id = va_arg(rest, int *);
	char *thread_pointer = va_arg(rest, char *);
	va_end(rest);

	pthread_t thread = (pthread_t)thread_pointer - 1;
	*(_Atomic signal_set *)thread_variable(thread, &__blocked_signals) = __blocked_signals;
	if (__open_inbox)
		__open_inbox();
	*id = -1; /* others only ask whether it is 0; the thread looks up its own */

	struct thread_start *start = (struct thread_start *)(((uintptr_t)stack - 2 * sizeof *start) & -16);
	start[0] = (struct thread_start){start_thread, start + 1};
	start[1] = (struct thread_start){function, argument};
	char *stack_limit = (char *)thread->stack - thread->stack_size;
	int error = __pnacl_thread_create(start, stack_limit, thread_pointer, start);
	/* The native stack counts against the memory limit too. */
	return error == -EAGAIN && made_room() ? __pnacl_thread_create(start, stack_limit, thread_pointer, start) : error;
}

/* musl calls this just before a thread leaves the ring. It is meant for the dynamic linker. */
void __dl_thread_cleanup(void)
{
	take_interrupts(); /* an alert that was left would slow every safepoint */
	if (__release_thread_cache)
		__release_thread_cache();
	if (__sanitizer_thread_ends)
		__sanitizer_thread_ends();
}

/* An exiting thread holds the thread list's lock, and the runtime clears it once the thread is gone.
   One that failed to start has another word cleared. */
static _Thread_local volatile int *cleared_at_exit = &__thread_list_lock;

LINUX(set_tid_address, volatile int *, word)
{
	cleared_at_exit = word;
	return __pthread_self()->tid;
}

LINUX(exit) { return __pnacl_thread_exit(cleared_at_exit); }

/* Ends a detached thread. It still stands on its stack, so it frees that of the one before it. */
void __unmapself(void *base, size_t size)
{
	static void *previous_base;
	static size_t previous_size;
	if (previous_base)
		__munmap(previous_base, previous_size);
	previous_base = base;
	previous_size = size;
	__pnacl_thread_exit(&__thread_list_lock);
}

/* musl keeps robust mutexes itself, and robust.c stands in for the kernel between processes. */
LINUX(get_robust_list) { return 0; }
LINUX(set_robust_list) { return 0; }

int pthread_getattr_np(pthread_t thread, pthread_attr_t *attributes)
{
	*attributes = (pthread_attr_t){0};
	attributes->_a_detach = thread->detach_state >= DT_DETACHED;
	attributes->_a_guardsize = thread->stack ? thread->guard_size : PAGE_SIZE;
	attributes->_a_stackaddr = thread->stack ? (uintptr_t)thread->stack : MEMORY_END;
	attributes->_a_stacksize = thread->stack ? thread->stack_size : MAIN_STACK_SIZE;
	return 0;
}

int pthread_setname_np(pthread_t thread, const char *name)
{
	if (strnlen(name, NAME_SIZE) == NAME_SIZE)
		return ERANGE;
	strcpy(thread_variable(thread, own_name), name);
	return 0;
}

int pthread_getname_np(pthread_t thread, char *name, size_t size)
{
	if (size < NAME_SIZE)
		return ERANGE;
	strcpy(name, thread_variable(thread, own_name));
	return 0;
}
