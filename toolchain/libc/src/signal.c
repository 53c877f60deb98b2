/* Sending signals within the program. */
#include "interrupt.h"

static int valid_signal(int signal)
{
	return signal >= 0 && signal < _NSIG;
}

int raise(int signal)
{
	if (!valid_signal(signal))
		return __syscall_ret(-EINVAL);
	if (signal && (__interrupts.blocked & SIGNAL_BIT(signal) || !__signal_is_ignored(signal)))
		__raise_now(signal);
	return 0;
}

int pthread_kill(pthread_t thread, int signal)
{
	if (!valid_signal(signal))
		return EINVAL;
	if (thread == __pthread_self() || !signal)
		return raise(signal);
	struct interrupts *state = thread_variable(thread, &__interrupts);
	LOCK(thread->killlock);
	if (thread->tid) {
		state->pending |= SIGNAL_BIT(signal);
		__wake_thread(thread);
	}
	UNLOCK(thread->killlock);
	return 0;
}

LINUX(rt_sigpending, sigset_t *, set)
{
	write_set(set, __pending_signals(&__interrupts) & __interrupts.blocked);
	return 0;
}

/* Handlers never run for a fault, so the alternate stack is only remembered. */
int sigaltstack(const stack_t *restrict stack, stack_t *restrict old)
{
	static _Thread_local stack_t current;
	if (stack && stack->ss_flags & ~SS_DISABLE)
		return __syscall_ret(-EINVAL);
	if (stack && !stack->ss_flags && stack->ss_size < MINSIGSTKSZ)
		return __syscall_ret(-ENOMEM);
	if (old)
		*old = current.ss_size ? current : (stack_t){.ss_flags = SS_DISABLE};
	if (stack)
		current = stack->ss_flags ? (stack_t){0} : *stack;
	return 0;
}
