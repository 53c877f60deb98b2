/* makecontext and its kin. A program cannot switch native stacks, so each context that has started has a thread of
   the runtime. They take turns at being one pthread: the one that runs has its thread pointer, signals and inbox, and
   the others sleep. getcontext is a setjmp, in unwind.c.

   Nothing here keeps a variable in memory while it sleeps, since a program may free, reuse or copy a context's stack. */
#include "interrupt.h"
#include "jump.h"
#include "pages.h"
#include "sanitizer_hooks.h"

#include <stdarg.h>
#include <stdlib.h>
#include <ucontext.h>

void __pnacl_set_thread_pointer(void *);

_Static_assert(sizeof(struct context) <= sizeof(mcontext_t), "");

enum { MOST_ARGUMENTS = 16 };

/* Past this many sleepers, those that look abandoned make room for new contexts and for pthreads. */
enum { CROWD = PNACL_MAX_THREADS * 3 / 4 };

typedef void entry(int, int, int, int, int, int, int, int, int, int, int, int, int, int, int, int);

/* It lies at the top of the context's stack. */
struct launch {
	struct thread_start start;
	char *stack_limit;
	const ucontext_t *link;
	entry *function;
	int arguments[MOST_ARGUMENTS];
};

struct sleeper {
	volatile int state;
	unsigned serial;
	uint32_t epoch;
	struct launch *launch; /* null on a pthread's own stack */
	int is_overwritten;    /* a later context has the same stack, so this one is abandoned, or its stack was copied */
	void *thread_pointer;  /* this and the rest come from whoever wakes it */
	int has_jump;
	struct jump jump;
};

enum { FREE, ASLEEP, CLAIMED, WOKEN, DISCARDED };

static volatile int lock[1];
static struct sleeper sleepers[PNACL_MAX_THREADS + 1];
static unsigned used, asleep, last_serial;
static void *idle_thread_pointer; /* of thread-locals that never have a signal to handle */

static _Thread_local struct launch *running;
static _Thread_local struct jump landing;

int __context_stack(uintptr_t *start, uintptr_t *end)
{
	if (running && start)
		*start = (uintptr_t)running->stack_limit, *end = (uintptr_t)running;
	return !!running;
}

static void complain(const char *text)
{
	__pnacl_write(2, text, strlen(text));
}

static _Noreturn void give_up(const char *text)
{
	complain(text);
	abort();
}

/* These four are not inlined, so that no thread-local's address outlives a change of the thread pointer. */
static noinline void move_signals_here(signal_set blocked)
{
	if (__move_inbox)
		__move_inbox();
	__pnacl_signal_mask(blocked);
}

static noinline void *leave_pthread(void)
{
	void *thread_pointer = TP_ADJ(__pthread_self());
	__safepoints_off++;
	__pnacl_set_thread_pointer(idle_thread_pointer);
	move_signals_here(-1);
	return thread_pointer;
}

static noinline void settle(struct launch *launch, uint32_t epoch, uint32_t count, int safepoints_off, const struct jump *jump)
{
	running = launch;
	__activations = (struct activations){epoch, count};
	if (jump)
		landing = *jump;
	move_signals_here(__blocked_signals);
	__safepoints_off = safepoints_off;
}

static noinline const struct jump *jump_received(void)
{
	return &landing;
}

static void wake(struct sleeper *s, int state)
{
	a_store(&s->state, state);
	__pnacl_futex_wake(&s->state, 1);
}

/* The caller holds the lock for these three. */
static struct sleeper *add_sleeper(void)
{
	struct sleeper *s = sleepers;
	while (s < sleepers + used && s->state != FREE)
		s++;
	used += s == sleepers + used; /* there are no more sleepers than threads */
	*s = (struct sleeper){ASLEEP, .serial = ++last_serial, .epoch = __activations.epoch, .launch = running};
	asleep++;
	return s;
}

static struct sleeper *claim(struct sleeper *s, const struct target *target, int value)
{
	s->state = CLAIMED, asleep--;
	if ((s->has_jump = !!target))
		s->jump = (struct jump){*target, value};
	return s;
}

static struct sleeper *claim_for_jump(const struct target *target, int value)
{
	for (struct sleeper *s = sleepers; s < sleepers + used; s++)
		if (s->state == ASLEEP && s->epoch == target->epoch)
			return claim(s, target, value);
	return 0;
}

/* Ends the context that was overwritten first, and waits until its thread is gone. */
static int discard_one(void)
{
	struct sleeper *oldest = 0;
	LOCK(lock);
	for (struct sleeper *s = sleepers; s < sleepers + used; s++)
		if (s->state == ASLEEP && s->is_overwritten && (!oldest || (int)(s->serial - oldest->serial) < 0))
			oldest = s;
	if (oldest)
		wake(claim(oldest, 0, 0), DISCARDED);
	UNLOCK(lock);
	while (oldest && oldest->state == DISCARDED)
		__pnacl_futex_wait(&oldest->state, DISCARDED, 0);
	return !!oldest;
}

/* A stack that is a local array of another context leaves that one's top alone. */
static void mark_overwritten(const struct launch *launch)
{
	for (struct sleeper *s = sleepers; s < sleepers + used; s++)
		if ((uintptr_t)s->launch >= (uintptr_t)launch->stack_limit && s->launch <= launch)
			s->is_overwritten = 1;
}

/* A thread that has just ended may still hold its place, so this tries a few times. */
static int start_thread(struct launch *launch, void *thread_pointer)
{
	static const struct pnacl_time pause = {.nanoseconds = 100000};
	for (int tries = 0; tries < 20; tries++) {
		if (!__pnacl_thread_create(launch, launch->stack_limit, thread_pointer, &launch->start))
			return 0;
		__pnacl_sleep(CLOCK_MONOTONIC, 0, &pause, 0);
	}
	return -1;
}

enum { RESUMED, JUMPED, FAILED };

/* Gives the pthread to a sleeper, or else to a new context. Then sleeps as `self`, or ends if that is null. */
static int hand_over(struct sleeper *self, struct sleeper *next, struct launch *launch)
{
	struct launch *own = running;
	uint32_t epoch = __activations.epoch, count = __activations.count;
	int safepoints_off = __safepoints_off, outcome = FAILED;
	void *thread_pointer = leave_pthread();
	if (next)
		next->thread_pointer = thread_pointer, wake(next, WOKEN);
	if (next || !start_thread(launch, thread_pointer)) {
		if (!self)
			__pnacl_thread_exit(0);
		for (int state; (state = self->state) < WOKEN;)
			__pnacl_futex_wait(&self->state, state, 0);
		a_barrier();
		if (self->state == DISCARDED)
			__pnacl_thread_exit(&self->state);
		thread_pointer = self->thread_pointer, outcome = self->has_jump ? JUMPED : RESUMED;
	}
	__pnacl_set_thread_pointer(thread_pointer);
	settle(own, epoch, count, safepoints_off, outcome == JUMPED ? &self->jump : 0);
	if (outcome != FAILED)
		a_store(&self->state, FREE);
	return outcome;
}

const struct jump *__jump_between_contexts(const struct target *target, int value)
{
	LOCK(lock);
	struct sleeper *next = claim_for_jump(target, value), *self = next ? add_sleeper() : 0;
	UNLOCK(lock);
	if (next)
		hand_over(self, next, 0);
	else
		landing = (struct jump){*target, value};
	return jump_received();
}

/* Returns null for a context that is new, or that getcontext saved on this very stack. */
static struct sleeper *claim_context(const struct context *to)
{
	struct sleeper *s = sleepers + to->suspended.index % (sizeof sleepers / sizeof *sleepers);
	if (to->kind == GOT)
		return claim_for_jump(&to->target, 0);
	if (to->kind == MADE)
		return 0;
	if (to->kind != SWAPPED || s->state != ASLEEP || s->serial != to->suspended.serial)
		give_up("pnacl: cannot resume a context that was never saved, was resumed already, or whose stack was used again\n");
	return claim(s, 0, 0);
}

static int try_switch(ucontext_t *from, const ucontext_t *to, int ends)
{
	const struct context *context = (const void *)&to->uc_mcontext;
	struct launch *launch = context->kind == MADE ? context->launch : 0;
	LOCK(lock);
	struct sleeper *next = claim_context(context), *self = ends || (!next && !launch) ? 0 : add_sleeper();
	if (launch)
		mark_overwritten(launch);
	if (self && from)
		*(struct context *)&from->uc_mcontext = (struct context){SWAPPED, .suspended = {self - sleepers, self->serial}};
	UNLOCK(lock);
	if (!next && !launch)
		__jump_to(&context->target, 0);
	int outcome = hand_over(self, next, launch);
	if (outcome == JUMPED)
		__jump_to(&jump_received()->target, jump_received()->value);
	if (outcome == FAILED && self) {
		LOCK(lock);
		claim(self, 0, 0)->state = FREE;
		UNLOCK(lock);
	}
	return outcome;
}

static int switch_context(ucontext_t *from, const ucontext_t *to, int ends)
{
	signal_set blocked = read_set(&to->uc_sigmask) & ~UNBLOCKABLE;
	if (from)
		write_set(&from->uc_sigmask, __blocked_signals);
	__change_mask(blocked);
	if (asleep >= CROWD && ((const struct context *)&to->uc_mcontext)->kind == MADE)
		discard_one();
	while (try_switch(from, to, ends) == FAILED) {
		if (discard_one() || made_room())
			continue;
		/* Few programs look at the result. */
		complain("pnacl: warning: cannot start another context; each takes one of the 1,024 threads, and 1 MiB of a memory limit\n");
		return __syscall_ret(-ENOMEM);
	}
	return 0;
}

int swapcontext(ucontext_t *from, const ucontext_t *to)
{
	return switch_context(from, to, 0);
}

int setcontext(const ucontext_t *to)
{
	return switch_context(0, to, 0);
}

/* The function may take fewer arguments than it is given. */
static int run_context(void *argument)
{
	struct launch *launch = argument;
	const ucontext_t *link = launch->link;
	const int *a = launch->arguments;
	settle(launch, 0, 0, 0, 0);
	launch->function(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11], a[12], a[13], a[14], a[15]);
	exit(link ? switch_context(0, link, 1) : 0);
}

void makecontext(ucontext_t *u, void (*function)(), int count, ...)
{
	char *base = u->uc_stack.ss_sp;
	if (count > MOST_ARGUMENTS || !base || u->uc_stack.ss_size < 2 * sizeof(struct launch))
		give_up("pnacl: makecontext needs a stack, and at most 16 arguments\n");
	LOCK(lock);
	unsigned char *memory = idle_thread_pointer ? 0 : calloc(1, libc.tls_size);
	if (memory)
		idle_thread_pointer = TP_ADJ((pthread_t)__copy_tls(memory));
	UNLOCK(lock);
	if (!idle_thread_pointer)
		give_up("pnacl: there is no memory for makecontext\n");

	if (__sanitizer_forget)
		__sanitizer_forget((uintptr_t)base, u->uc_stack.ss_size);
	struct launch *launch = (void *)(((uintptr_t)base + u->uc_stack.ss_size - sizeof *launch) & -16);
	*launch = (struct launch){{run_context, launch}, base, u->uc_link, (entry *)function, {0}};
	va_list arguments;
	va_start(arguments, count);
	for (int i = 0; i < count; i++)
		launch->arguments[i] = va_arg(arguments, int);
	va_end(arguments);
	*(struct context *)&u->uc_mcontext = (struct context){MADE, .launch = launch};
}
