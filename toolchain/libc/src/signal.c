/* Handling, sending and awaiting signals. */
#include "interrupt.h"

static int valid_signal(int signal)
{
	return signal >= 0 && signal < _NSIG && (signal < SIGTIMER || signal > SIGSYNCCALL);
}

volatile int __eintr_valid_flag = 1; /* tells musl's timed waits to believe EINTR */

int __sigaction(int signal, const struct sigaction *action, struct sigaction *old)
{
	if (!signal || !valid_signal(signal) || (action && UNBLOCKABLE & SIGNAL_BIT(signal)))
		return __syscall_ret(-EINVAL);
	__open_inbox();
	/* What has already arrived belongs to the old action. */
	__pnacl_safepoint();
	struct signal_action next;
	if (action)
		next = (struct signal_action){action->sa_handler, action->sa_flags, read_set(&action->sa_mask) & ~UNBLOCKABLE};
	struct signal_action before = __swap_action(signal, action ? &next : 0);
	if (action && __is_ignored(next.handler, signal))
		for (struct pnacl_origin origin; __claim_signal(SIGNAL_BIT(signal), &origin);) {}
	if (old) {
		*old = (struct sigaction){.sa_handler = before.handler, .sa_flags = before.flags};
		write_set(&old->sa_mask, before.mask);
	}
	return 0;
}

weak_alias(__sigaction, sigaction);

/* A thread may have no safepoints, so whoever sends a signal takes its default action. */
static int send_signal(pthread_t thread, int signal, int code)
{
	void (*handler)(int) = __swap_action(signal, 0).handler;
	int blocked = !!(*(_Atomic signal_set *)thread_variable(thread, &__blocked_signals) & SIGNAL_BIT(signal));
	if (!blocked && __is_ignored(handler, signal))
		return 0;
	if (!blocked && handler == SIG_DFL)
		return __take_default_action(signal);
	__post_signal(thread, signal, code);
	return 0;
}

int pthread_kill(pthread_t thread, int signal)
{
	if (!valid_signal(signal))
		return EINVAL;
	int result = 0;
	if (thread == __pthread_self()) {
		result = signal ? send_signal(thread, signal, SI_TKILL) : 0;
		__take_interrupts();
		return -result;
	}
	/* A handler may call this too, so none may run while the lock is held. */
	sigset_t mask;
	__block_all_sigs(&mask);
	LOCK(thread->killlock);
	if (thread->tid && signal)
		result = send_signal(thread, signal, SI_TKILL);
	UNLOCK(thread->killlock);
	__restore_sigs(&mask);
	return -result;
}

int raise(int signal)
{
	return __syscall_ret(-pthread_kill(__pthread_self(), signal));
}

/* The runtime cannot hold these back. */
#define NEVER_BLOCKED                                                                         \
	(SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGTRAP) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGFPE) | \
	 SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGPIPE))

LINUX(kill, pid_t, process, int, signal)
{
	if (!valid_signal(signal))
		return -EINVAL;
	if (process && abs(process) != __pnacl_process_id())
		return -ESRCH;
	if (!signal)
		return 0;
	if (__blocked_signals & ~NEVER_BLOCKED & SIGNAL_BIT(signal))
		return __pnacl_signal_process(signal);
	int result = send_signal(__pthread_self(), signal, SI_USER);
	__take_interrupts();
	return result;
}

LINUX(rt_sigpending, sigset_t *, set)
{
	signal_set pending = 0;
	__pnacl_signal_pending(&pending);
	write_set(set, (pending | __posted_signals()) & __blocked_signals);
	return 0;
}

static int await_signal(signal_set awaited, int64_t deadline, struct pnacl_origin *origin)
{
	struct pnacl_time storage;
	return __claim_signal(awaited, origin)
		       ?: __pnacl_signal_wait(awaited, service_timeout(__time_until(deadline), &storage), origin);
}

LINUX(rt_sigtimedwait, const sigset_t *, set, siginfo_t *, info, const struct timespec *, timeout)
{
	if (timeout && !valid_time(timeout))
		return -EINVAL;
	signal_set awaited = read_set(set) & ~UNBLOCKABLE;
	int64_t deadline = __deadline_after(nanoseconds(timeout));
	struct pnacl_origin origin;
	int signal = INTERRUPTIBLE(__blocked_signals | awaited, await_signal(awaited, deadline, &origin));
	if (signal > 0 && info)
		*info = (siginfo_t){.si_signo = signal, .si_code = origin.code, .si_pid = origin.process, .si_uid = PNACL_USER};
	return signal;
}

/* Unlike musl's, it fails when a handler runs, as POSIX says. */
int sigtimedwait(const sigset_t *restrict set, siginfo_t *restrict info, const struct timespec *restrict timeout)
{
	return syscall_cp(SYS_rt_sigtimedwait, set, info, timeout);
}

int sigwait(const sigset_t *restrict set, int *restrict signal)
{
	int result;
	do result = __syscall_cp(SYS_rt_sigtimedwait, set, 0, 0);
	while (result == -EINTR);
	if (result < 0)
		return -result;
	*signal = result;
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
