/* Runs signal handlers, and lets signals and cancellation end a wait. See interrupt.h. */
#include "interrupt.h"

#include <fcntl.h>

struct signal_action __signal_actions[_NSIG];
volatile int __signals_lock[1];
volatile unsigned __process_signals[2];
_Atomic int64_t __timer_deadline;

/* There is no job control, so the signals that stop and continue a process do nothing. */
#define IGNORED_BY_DEFAULT                                                                       \
	(SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGCONT) | SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGWINCH) | \
	 SIGNAL_BIT(SIGSTOP) | SIGNAL_BIT(SIGTSTP) | SIGNAL_BIT(SIGTTIN) | SIGNAL_BIT(SIGTTOU))

static int ignores(void (*handler)(int), int signal)
{
	return handler == SIG_IGN || (handler == SIG_DFL && IGNORED_BY_DEFAULT & SIGNAL_BIT(signal));
}

int __signal_is_ignored(int signal)
{
	return ignores(__signal_actions[signal].handler, signal);
}

signal_set __pending_signals(struct interrupts *thread)
{
	/* The watcher uses the bit of SIGTIMER, which is no signal of the program's. */
	return (thread->pending | from_halves(__process_signals[0], __process_signals[1])) & ~SIGNAL_BIT(SIGTIMER);
}

int __claim_signal(signal_set signals)
{
	for (signal_set found; (found = __pending_signals(&__interrupts) & signals);) {
		int index = __builtin_ctzll(found);
		signal_set own = (signal_set)1 << index;
		unsigned shared = 1u << index % 32;
		if (__c11_atomic_fetch_and(&__interrupts.pending, ~own, __ATOMIC_SEQ_CST) & own ||
		    a_fetch_and(&__process_signals[index / 32], ~shared) & shared)
			return index + 1;
	}
	return 0;
}

static void call_handler(struct signal_action action, int signal, signal_set blocked)
{
	if (!(action.flags & SA_SIGINFO)) {
		action.handler(signal);
		return;
	}
	siginfo_t info = {.si_signo = signal, .si_code = SI_USER, .si_pid = __pnacl_process_id(), .si_uid = PNACL_USER};
	ucontext_t context = {0};
	write_set(&context.uc_sigmask, blocked);
	((void (*)(int, siginfo_t *, void *))(void *)action.handler)(signal, &info, &context);
}

static enum outcome deliver(int signal)
{
	lock_signals();
	struct signal_action action = __signal_actions[signal];
	if (action.flags & SA_RESETHAND && action.handler != SIG_IGN)
		__signal_actions[signal].handler = SIG_DFL;
	unlock_signals();

	if (ignores(action.handler, signal))
		return UNDISTURBED;
	if (action.handler == SIG_DFL)
		__pnacl_die(signal);
	signal_set blocked = __interrupts.blocked;
	__interrupts.blocked = blocked | action.mask | (action.flags & SA_NODEFER ? 0 : SIGNAL_BIT(signal));
	call_handler(action, signal, blocked);
	__interrupts.blocked = blocked;
	return action.flags & SA_RESTART ? RESTART : FAIL;
}

static int must_stop_waiting(pthread_t thread, struct interrupts *state)
{
	return (thread->cancel && state->cancellable) || __pending_signals(state) & state->awaited;
}

static int has_interrupt(pthread_t thread, struct interrupts *state)
{
	return must_stop_waiting(thread, state) || __pending_signals(state) & ~state->blocked;
}

enum outcome __take_interrupts(void)
{
	enum outcome outcome = UNDISTURBED;
	for (int signal; (signal = __claim_signal(~(__interrupts.blocked | __interrupts.awaited)));) {
		enum outcome next = deliver(signal);
		outcome = next > outcome ? next : outcome;
	}
	return must_stop_waiting(__pthread_self(), &__interrupts) ? FAIL : outcome;
}

void __raise_now(int signal)
{
	__interrupts.pending |= SIGNAL_BIT(signal);
	__take_interrupts();
}

/* Like futex_wait, but -EINTR means that the call must fail, and -ERESTART that a handler ran. */
int __interruptible_wait(volatile int *word, int expected, const struct pnacl_time *timeout)
{
	int result = 0;
	__interrupts.waiting_on = word;
	if (!has_interrupt(__pthread_self(), &__interrupts))
		result = __pnacl_futex_wait(word, expected, timeout);
	__interrupts.waiting_on = 0;
	enum outcome outcome = __take_interrupts();
	return outcome == FAIL ? -EINTR : outcome == RESTART ? -ERESTART : result == -EINTR ? 0 : result;
}

void __wake_thread(pthread_t thread)
{
	struct interrupts *state = thread_variable(thread, &__interrupts);
	/* The thread may not be asleep yet, so one wake-up is not enough. */
	for (volatile int *word; (word = state->waiting_on) && has_interrupt(thread, state); __pnacl_yield())
		__pnacl_futex_wake(word, INT_MAX);
}

int __interrupts_expected(void)
{
	return libc.threads_minus_1 || __timer_deadline;
}

/* Returns 0 once a call on fd will not block, or -EINTR. */
int __await_descriptor(int fd, int events)
{
	struct pnacl_pollfd request = {.fd = fd, .events = events};
	for (struct pnacl_time timeout = {0};; timeout.nanoseconds = WAIT_SLICE) {
		if (!__interrupts_expected() && !has_interrupt(__pthread_self(), &__interrupts))
			return 0;
		int ready = __pnacl_poll(&request, 1, &timeout);
		enum outcome outcome = __take_interrupts();
		if (ready && ready != -EINTR)
			return 0;
		int flags = __pnacl_control(fd, F_GETFL, 0);
		if (flags < 0 || flags & O_NONBLOCK || (flags & O_ACCMODE) == O_WRONLY)
			return 0;
		if (outcome == FAIL)
			return -EINTR;
	}
}
