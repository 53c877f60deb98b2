/* Signal masks. Threads and sigsetjmp use them, so they are apart from the rest of signals. */
#include "interrupt.h"

LINUX(rt_sigprocmask, int, how, const sigset_t *, set, sigset_t *, old)
{
	signal_set before = __interrupts.blocked;
	if (set) {
		signal_set signals = read_set(set) & ~UNBLOCKABLE;
		__interrupts.blocked = how == SIG_BLOCK ? before | signals : how == SIG_UNBLOCK ? before & ~signals : signals;
	}
	if (old)
		write_set(old, before);
	if (before & ~__interrupts.blocked)
		take_interrupts();
	return 0;
}

int pthread_sigmask(int how, const sigset_t *restrict set, sigset_t *restrict old)
{
	if (set && how != SIG_BLOCK && how != SIG_UNBLOCK && how != SIG_SETMASK)
		return EINVAL;
	/* From now on these must not end the process when they arrive. */
	if (set && how != SIG_UNBLOCK && __watch_signals)
		__watch_signals(read_set(set));
	return __syscall(SYS_rt_sigprocmask, how, set, old);
}
