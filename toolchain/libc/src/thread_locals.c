/* The destructors of C++'s thread_local objects. */
#include "port.h"

struct destructor {
	void (*function)(void *);
	void *object;
	struct destructor *earlier;
};

static _Thread_local struct destructor *latest;

/* exit and pthread_exit call this. A destructor may add others. */
hidden void __destroy_thread_locals(void)
{
	while (latest) {
		struct destructor next = *latest;
		__libc_free(latest);
		latest = next.earlier;
		next.function(next.object);
	}
}

int __cxa_thread_atexit(void (*function)(void *), void *object, void *library unused)
{
	struct destructor *added = __libc_malloc(sizeof *added);
	if (!added)
		abort(); /* the compiler's code ignores a failure */
	*added = (struct destructor){function, object, latest};
	latest = added;
	return 0;
}
