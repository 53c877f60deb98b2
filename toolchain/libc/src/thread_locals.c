/* The destructors of C++'s thread_local objects. */
#include "port.h"

struct destructor {
	void (*function)(void *);
	void *object;
	struct destructor *earlier;
};

static _Thread_local struct destructor *latest;
static pthread_key_t key; /* only there to be told when a thread exits */

hidden void __destroy_thread_locals(void)
{
	while (latest) {
		struct destructor next = *latest;
		__libc_free(latest);
		latest = next.earlier;
		next.function(next.object);
	}
}

static void thread_exits(void *value unused)
{
	__destroy_thread_locals();
}

static void create_key(void)
{
	if (pthread_key_create(&key, thread_exits))
		abort();
}

int __cxa_thread_atexit(void (*function)(void *), void *object, void *library unused)
{
	static pthread_once_t once;
	pthread_once(&once, create_key);
	struct destructor *added = __libc_malloc(sizeof *added);
	if (!added)
		abort(); /* the compiler's code ignores a failure */
	*added = (struct destructor){function, object, latest};
	latest = added;
	return pthread_setspecific(key, &key);
}
