/* -z stack-size. The machine's first stack has a fixed size, so the main thread goes on in a thread of the
   runtime that has a larger one. It keeps its descriptor and its thread-local storage. */
#include "port.h"

extern const unsigned __pnacl_main_stack_size; /* from the driver */

hidden extern size_t __large_stack_size;
hidden void __run_main(void);

static int resume(void *argument unused)
{
	__pnacl_signal_mask(0);
	__pthread_self()->tid = __pnacl_thread_id();
	__run_main();
	return 0;
}

hidden void __move_to_large_stack(void)
{
	static const char message[] = "pnacl: cannot make the stack that -z stack-size asks for\n";
	static struct thread_start start = {resume, 0};
	static volatile int never;
	pthread_t self = __pthread_self();
	size_t size = round_up(__pnacl_main_stack_size, PAGE_SIZE);
	char *bottom = __mmap(0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	self->stack = bottom + size;
	self->stack_size = __large_stack_size = size;
	__pnacl_signal_mask(-1);
	if (bottom == MAP_FAILED || __pnacl_thread_create(self->stack, bottom, TP_ADJ(self), &start) < 0) {
		__pnacl_write(2, message, sizeof message - 1);
		__pnacl_exit(127);
	}
	/* If the first thread ended, Linux would hide much of /proc/self from the runtime. */
	for (;;)
		__pnacl_futex_wait(&never, 0, 0);
}
