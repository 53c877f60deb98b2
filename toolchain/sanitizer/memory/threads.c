/* The threads, numbered in the order of their creation. A record outlives its thread, since blocks name it. */
#include "memory.h"

#include <threads.h>

struct thread *__running_threads, __first_thread;
_Thread_local struct thread *__this_thread;

static _Thread_local struct frame_pool own_pools[FRAME_CLASSES];

/* The caller holds the lock. */
static struct thread *add_thread(void)
{
	static unsigned count;
	struct thread *thread = count ? __allocate_record(sizeof *thread) : &__first_thread;
	if (thread) {
		*thread = (struct thread){.next_running = __running_threads, .number = count++, .is_running = true};
		__running_threads = thread;
	}
	return thread;
}

static void remove_thread(struct thread *thread)
{
	lock_memory();
	for (struct thread **link = &__running_threads; *link; link = &(*link)->next_running) {
		if (*link == thread) {
			*link = thread->next_running;
			break;
		}
	}
	for (int class = 0; thread->pools && class < FRAME_CLASSES; class++)
		if (thread->pools[class].start)
			__release_span(__spans[thread->pools[class].start / PAGE_SIZE]);
	thread->is_running = false, thread->pools = 0;
	unlock_memory();
}

static struct thread *become(struct thread *thread)
{
	pthread_t self = __pthread_self();
	thread->stack_end = self->stack ? (uintptr_t)self->stack : MEMORY_END;
	thread->stack_start = thread->stack_end - (self->stack ? self->stack_size : MAIN_STACK_SIZE);
	thread->pools = own_pools;
	return __this_thread = thread;
}

/* For the first thread, and for those that libc or a host has made. */
struct thread *__adopt_thread(void)
{
	lock_memory();
	struct thread *thread = __this_thread ?: add_thread();
	unlock_memory();
	if (!thread) {
		__report_heading("ERROR: %s: out of memory for the record of a thread\n", tool_name());
		__sanitizer_die(1);
	}
	return become(thread);
}

/* pthread_exit leaves its callers' frames poisoned, and the program may use the stack for something else. */
void __sanitizer_thread_ends(void)
{
	struct thread *thread = this_thread();
	__sanitizer_forget(thread->stack_start, thread->stack_end - thread->stack_start);
	remove_thread(thread);
}

static struct thread *plan_thread(void *(*function)(void *), void *argument, const struct backtrace *trace)
{
	struct thread *parent = this_thread();
	lock_memory();
	struct thread *thread = add_thread();
	if (thread)
		thread->parent = parent, thread->creation = __store_trace(trace), thread->function = function, thread->argument = argument;
	unlock_memory();
	return thread;
}

static void *start_thread(void *record)
{
	struct thread *thread = become(record);
	return thread->function(thread->argument);
}

static int start_c11_thread(void *record)
{
	struct thread *thread = become(record);
	return ((thrd_start_t)(void (*)(void))thread->function)(thread->argument);
}

INTERCEPT(int, pthread_create, pthread_t *handle, const pthread_attr_t *attributes, void *(*function)(void *), void *argument)
{
	struct backtrace trace;
	capture(&trace, MOST_FRAMES, 0);
	struct thread *thread = plan_thread(function, argument, &trace);
	int error = thread ? pthread_create(handle, attributes, start_thread, thread) : EAGAIN;
	if (error && thread)
		remove_thread(thread);
	return error;
}

INTERCEPT(int, thrd_create, thrd_t *handle, thrd_start_t function, void *argument)
{
	struct backtrace trace;
	capture(&trace, MOST_FRAMES, 0);
	struct thread *thread = plan_thread((void *(*)(void *))(void (*)(void))function, argument, &trace);
	int result = thread ? thrd_create(handle, start_c11_thread, thread) : thrd_nomem;
	if (result != thrd_success && thread)
		remove_thread(thread);
	return result;
}
