/* exit. Unlike musl's, it destroys the caller's thread_local objects first, as C++ requires. */
#include "sanitizer_hooks.h"

extern void (*const __fini_array_start[])(void), (*const __fini_array_end[])(void);

/* Each is null in a program that has no use for it. */
hidden weak void __destroy_thread_locals(void);
hidden weak void __stdio_exit(void);
hidden weak void __funcs_on_exit(void);
weak int __cxa_atexit(void (*)(void *), void *, void *);

static size_t count_destructors(void)
{
	if (!__may_have_destructors())
		return 0;
	return ((uintptr_t)__fini_array_end - (uintptr_t)__fini_array_start) / sizeof(void *);
}

/* Each runs once, even if one of them calls exit. */
static void run_destructors(void *argument unused)
{
	static size_t started;
	while (started < count_destructors())
		__fini_array_start[count_destructors() - ++started]();
}

/* Destructors are the first exit handler, as with glibc, so a handler that one of them registers still runs. */
hidden void __schedule_destructors(void)
{
	if (__cxa_atexit && count_destructors())
		__cxa_atexit(run_destructors, 0, 0);
}

_Noreturn runs_once void exit(int status)
{
	/* The first thread to call exit finishes it. A handler that calls it again carries on, as with glibc. */
	static volatile int exiting;
	int self = __pthread_self()->tid;
	for (int first; __may_have_threads() && (first = a_cas(&exiting, 0, self)) && first != self;)
		__pnacl_futex_wait(&exiting, first, 0);

	if (__destroy_thread_locals)
		__destroy_thread_locals();
	if (__funcs_on_exit)
		__funcs_on_exit();
	run_destructors(0);
	if (__stdio_exit)
		__stdio_exit();
	if (__sanitizer_exit)
		__sanitizer_exit();
	_Exit(status);
}
