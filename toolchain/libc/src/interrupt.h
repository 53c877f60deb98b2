/* Signals and cancellation. Nothing can stop a thread at an arbitrary instruction, so each thread
   takes its own interrupts: when it raises or unblocks a signal, and around calls that block. */
#ifndef PNACL_INTERRUPT_H
#define PNACL_INTERRUPT_H

#include "port.h"

/* Bit n-1 stands for signal n, as at the start of a sigset_t. */
typedef uint64_t signal_set;
#define SIGNAL_BIT(signal) ((signal_set)1 << ((signal) - 1))
#define UNBLOCKABLE (SIGNAL_BIT(SIGKILL) | SIGNAL_BIT(SIGSTOP))

static inline signal_set read_set(const sigset_t *set)
{
	return from_halves(set->__bits[0], set->__bits[1]);
}

static inline void write_set(sigset_t *set, signal_set signals)
{
	set->__bits[0] = signals;
	set->__bits[1] = signals >> 32;
}

struct interrupts {
	_Atomic signal_set blocked;
	_Atomic signal_set pending;       /* sent to this thread alone */
	_Atomic signal_set awaited;       /* by sigwait */
	volatile int *_Atomic waiting_on; /* the futex that another thread must wake */
	_Atomic int cancellable;          /* inside a cancellation point */
};

hidden extern _Thread_local struct interrupts __interrupts;

/* Every thread has its variables at the same distance from its descriptor. */
static inline void *thread_variable(pthread_t thread, void *own)
{
	return (char *)thread + ((char *)own - (char *)__pthread_self());
}

/* What a blocking call does after interrupts were taken. */
enum outcome { UNDISTURBED, RESTART, FAIL };

/* Waits that a thread cannot be woken from are cut into slices of this length. */
#define WAIT_SLICE (SECOND / 50)

/* In interrupt.c, which is linked only into programs that use signals or cancellation.
   In all others these are null. */
hidden weak enum outcome __take_interrupts(void);
hidden weak int __interruptible_wait(volatile int *word, int expected, const struct pnacl_time *timeout);
hidden weak int __interrupts_expected(void);
hidden weak int __await_descriptor(int fd, int events);
hidden weak void __raise_now(int signal);
/* Likewise, in watcher.c: has the runtime record those of the signals that come from outside. */
hidden weak void __watch_signals(signal_set signals);

static inline enum outcome take_interrupts(void)
{
	return __take_interrupts ? __take_interrupts() : UNDISTURBED;
}

/* Calls a service that may block. SA_RESTART decides whether a signal makes it fail. */
#define RESTARTING(call)                                                    \
	({                                                                  \
		int result_;                                                \
		do result_ = (call);                                        \
		while (result_ == -EINTR && take_interrupts() != FAIL);     \
		result_;                                                    \
	})

/* The rest is for signal.c, watcher.c and cancel.c. */

struct signal_action {
	void (*handler)(int);
	int flags;
	signal_set mask;
};

hidden extern struct signal_action __signal_actions[_NSIG];
hidden extern volatile int __signals_lock[1]; /* for the actions and the timer */
/* Signals sent to the whole process, in two words. The runtime sets bits of the first. */
hidden extern volatile unsigned __process_signals[2];
/* When the interval timer next fires, or 0. */
hidden extern _Atomic int64_t __timer_deadline;

/* A wait for the lock must not run handlers, so this spins. */
static inline void lock_signals(void)
{
	while (a_swap(__signals_lock, 1))
		__pnacl_yield();
}

static inline void unlock_signals(void)
{
	a_store(__signals_lock, 0);
}

hidden signal_set __pending_signals(struct interrupts *);
/* Removes the lowest of these signals that is pending and returns it; or returns 0. */
hidden int __claim_signal(signal_set signals);
hidden int __signal_is_ignored(int signal);
/* Gets a thread, which the caller keeps from exiting, out of a wait if it has an interrupt to take. */
hidden void __wake_thread(pthread_t);

#endif
