/* Start-up: the first thread's descriptor and TLS, the arguments, constructors, main. */
#include "sanitizer_hooks.h"

/* The linker defines these. */
extern const struct {
	const void *image;
	unsigned image_size, size, align;
} __pnacl_tls;
typedef void constructor(int, char **, char **); /* glibc passes them main's arguments */
extern constructor *const __init_array_start[], *const __init_array_end[];

int main(int, char **, char **);
void __pnacl_set_thread_pointer(void *);
hidden void __schedule_destructors(void);

hidden weak void __move_to_large_stack(void);

uintptr_t __heap_start;
hidden size_t __large_stack_size;
volatile int __thread_list_lock;
weak void *__dso_handle; /* C++ registers its destructors under this address */

static size_t tls_alignment(void)
{
	return __pnacl_tls.align > 16 ? __pnacl_tls.align : 16;
}

/* Lays out a thread's descriptor, and its TLS above that, in libc.tls_size zeroed bytes. */
void *__copy_tls(unsigned char *memory)
{
	char *tls = (char *)round_up((uintptr_t)memory + sizeof(struct pthread), tls_alignment());
	if (__pnacl_tls.image_size)
		memcpy(tls, __pnacl_tls.image, __pnacl_tls.image_size);
	return tls - sizeof(struct pthread);
}

static runs_once void *map_at(uintptr_t address, size_t size)
{
	static const char message[] = "pnacl: out of memory before main\n";
	if (__pnacl_map((void *)address, round_up(size, PAGE_SIZE), PROT_READ | PROT_WRITE,
			MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) < 0) {
		__pnacl_write(2, message, sizeof message - 1);
		__pnacl_exit(127);
	}
	return (void *)address;
}

static void adopt_main_thread(void)
{
	uintptr_t start = __pnacl_heap_start();
	libc.tls_size = round_up(sizeof(struct pthread) + tls_alignment() + __pnacl_tls.size, 16);
	__heap_start = start + round_up(libc.tls_size, PAGE_SIZE);
	pthread_t self = __copy_tls(map_at(start, libc.tls_size));
	self->self = self->next = self->prev = self;
	self->tid = __pnacl_thread_id();
	self->detach_state = DT_JOINABLE;
	self->locale = &libc.global_locale;
	self->robust_list.head = &self->robust_list.head;
	__pnacl_set_thread_pointer(TP_ADJ(self));
	libc.can_do_threads = 1;
}

/* Lists the strings in text, then a null. Returns the place after that. */
static runs_once char **split(char **list, char *text, size_t size)
{
	for (size_t i = 0; i < size; i++)
		if (i == 0 || !text[i - 1])
			*list++ = text + i;
	return list + 1;
}

/* The strings have a region of their own, so their length moves no other address. */
static runs_once char **load_arguments(void)
{
	size_t arguments = __pnacl_arguments(0, 0), environment = __pnacl_environment(0, 0);
	size_t total = round_up(arguments + environment + 1, sizeof(char *)), strings = 2;
	char *text = map_at(ARGUMENTS_START, total);
	__pnacl_arguments(text, arguments);
	__pnacl_environment(text + arguments, environment);
	for (size_t i = 0; i < arguments + environment; i++)
		strings += !text[i];
	size_t mapped = round_up(total, PAGE_SIZE), needed = total + strings * sizeof(char *);
	if (needed > ARGUMENTS_END - ARGUMENTS_START)
		a_crash(); /* Linux itself passes no more than 6 MiB. */
	if (needed > mapped)
		map_at(ARGUMENTS_START + mapped, needed - mapped);

	char **argv = (char **)(text + total);
	char **envp = __environ = split(argv, text, arguments);
	split(envp, text + arguments, environment);
	__progname = __progname_full = text;
	for (; *text; text++)
		if (*text == '/')
			__progname = text + 1;
	return argv;
}

static always_inline int needs_arguments(void)
{
	return __may_use_parameters(main) || __may_have_constructors() || __may_read_elsewhere(&__environ) ||
	       __may_read_elsewhere(&__progname) || __may_read_elsewhere(&__progname_full);
}

static always_inline void run_main(void)
{
	char **argv = needs_arguments() ? load_arguments() : 0, **envp = __environ;
	__schedule_destructors();
	/* As integers: C lets a compiler assume that two objects' addresses differ. */
	size_t constructors = ((uintptr_t)__init_array_end - (uintptr_t)__init_array_start) / sizeof(void *);
	for (size_t i = 0; __may_have_constructors() && i < constructors; i++)
		__init_array_start[i](envp - argv - 1, argv, envp);
	int status = main(envp - argv - 1, argv, __environ);
	if (__sanitizer_main_returned)
		__sanitizer_main_returned();
	exit(status);
}

runs_once void _start(void)
{
	adopt_main_thread();
	if (__sanitizer_start)
		__sanitizer_start(1);
	if (__move_to_large_stack)
		__move_to_large_stack();
	run_main();
}

/* Where a program with a large stack goes on. */
hidden runs_once void __run_main(void) { run_main(); }

void __pnacl_thread_main(void *argument)
{
	struct thread_start *start = argument;
	start->function(start->argument);
}
