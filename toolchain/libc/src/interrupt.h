/* Signals and cancellation. The runtime and other threads post to a thread's inbox, and alert it.
   The thread runs the handler itself: when a call that blocks ends, or at a safepoint, which the
   link puts in the loops of a program that has handlers. */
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

/* The calling thread's mask. The runtime has a copy. */
hidden extern _Thread_local _Atomic signal_set __blocked_signals;
/* Changes the mask as sigprocmask does. */
hidden void __change_mask(signal_set blocked);

/* While this is not 0, safepoints leave the thread's alert for a call that is about to block. */
hidden extern _Thread_local volatile int __safepoints_off;

/* Every thread has its variables at the same distance from its descriptor. */
static inline void *thread_variable(pthread_t thread, void *own)
{
	return (char *)thread + ((char *)own - (char *)__pthread_self());
}

/* What taking interrupts did, which decides whether a blocking call goes on. */
enum outcome { UNDISTURBED, HANDLED_WITH_RESTART, HANDLED, CANCELLED };

/* In interrupt.c, which is linked only into programs that use signals or cancellation.
   In all others these are null. */
hidden weak void __open_inbox(void);
hidden weak void __move_inbox(void); /* to the calling thread of the runtime; see ucontext.c */
hidden weak enum outcome __take_interrupts(void);
hidden weak int __is_alerted(void);
hidden weak void __raise_now(int signal);

static inline enum outcome take_interrupts(void)
{
	return __take_interrupts ? __take_interrupts() : UNDISTURBED;
}

static inline int is_alerted(void)
{
	return __is_alerted && __is_alerted();
}

/* Runs the handlers of the signals that came during a service, and says whether to call it again.
   A service that had not started is called again whatever SA_RESTART says. */
static inline int should_restart(int *result)
{
	enum outcome outcome = is_alerted() ? take_interrupts() : UNDISTURBED;
	if (*result != -ERESTART && *result != -EINTR)
		return 0;
	enum outcome fails = *result == -ERESTART ? CANCELLED : HANDLED;
	*result = -EINTR;
	return outcome < fails;
}

/* Calls a service that may block. */
#define RESTARTING(call)                                \
	({                                              \
		int result_;                            \
		do result_ = (call);                    \
		while (should_restart(&result_));       \
		result_;                                \
	})

/* Calls a service that any handler ends, as with a sleep, under a mask for that time. */
#define INTERRUPTIBLE(mask, call)                                                       \
	({                                                                              \
		signal_set before_ = __blocked_signals;                                 \
		__safepoints_off++;                                                     \
		int result_ = __enter_mask(mask) ? -EINTR : -ERESTART;                  \
		while (result_ == -ERESTART) {                                          \
			result_ = (call);                                               \
			if (result_ == -EINTR || result_ == -ERESTART)                  \
				result_ = take_interrupts() ? -EINTR : -ERESTART;       \
		}                                                                       \
		__safepoints_off--;                                                     \
		__change_mask(before_);                                                 \
		result_;                                                                \
	})

/* Passes on the result of a write, and raises SIGPIPE for it, which the runtime leaves to libc. */
hidden int __after_write(int result);

/* Like __change_mask, and returns what the signals that it unblocks did. */
hidden enum outcome __enter_mask(signal_set blocked);

/* The rest is for signal.c and cancel.c. */

struct signal_action {
	void (*handler)(int);
	int flags;
	signal_set mask;
};

hidden extern _Thread_local volatile int __cancellable; /* inside a cancellation point */

/* Returns a signal's action, and gives it another unless `next` is null. */
hidden struct signal_action __swap_action(int signal, const struct signal_action *next);
hidden int __is_ignored(void (*handler)(int), int signal);
hidden int __take_default_action(int signal);
/* The signals in the calling thread's inbox. */
hidden signal_set __posted_signals(void);
/* Takes the lowest of these signals from the inbox and returns it; or returns 0. */
hidden int __claim_signal(signal_set signals, struct pnacl_origin *);
/* These two need a thread that the caller keeps from exiting. */
hidden void __post_signal(pthread_t, int signal, int code);
hidden void __alert_thread(pthread_t);

/* The link adds calls of this, which it makes only while __pnacl_alerts is not 0. */
void __pnacl_safepoint(void);

#endif
