/* Signal masks. Threads and sigsetjmp use them, so they are apart from the rest of signals. */
#include "interrupt.h"

_Thread_local _Atomic signal_set __blocked_signals;
_Thread_local volatile int __safepoints_off;

enum outcome __enter_mask(signal_set blocked)
{
	if (blocked == __blocked_signals)
		return UNDISTURBED;
	__safepoints_off++;
	/* A signal that this thread was given before it blocked it is handled first, since no other
	   thread can have it. Its handler leaves the runtime with the old mask. */
	for (__pnacl_signal_mask(blocked); is_alerted(); __pnacl_signal_mask(blocked))
		take_interrupts();
	__blocked_signals = blocked;
	enum outcome outcome = take_interrupts();
	__safepoints_off--;
	return outcome;
}

void __change_mask(signal_set blocked)
{
	if (blocked != __blocked_signals)
		__enter_mask(blocked);
	else if (is_alerted())
		take_interrupts();
}

LINUX(rt_sigprocmask, int, how, const sigset_t *, set, sigset_t *, old)
{
	signal_set before = __blocked_signals, signals = set ? read_set(set) & ~UNBLOCKABLE : 0;
	if (old)
		write_set(old, before);
	if (set)
		__change_mask(how == SIG_BLOCK ? before | signals : how == SIG_UNBLOCK ? before & ~signals : signals);
	return 0;
}

int pthread_sigmask(int how, const sigset_t *restrict set, sigset_t *restrict old)
{
	if (set && how != SIG_BLOCK && how != SIG_UNBLOCK && how != SIG_SETMASK)
		return EINVAL;
	return __syscall(SYS_rt_sigprocmask, how, set, old);
}
