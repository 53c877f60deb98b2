/* Signals for the whole process: from outside, from kill, and from the interval timer.

   A thread of libc's own watches for them, and wakes a thread of the program to take each one.
   A program that only computes would never take it, so after a grace period the watcher runs
   the handler itself. That suits the usual handler, which sets a flag. */
#include "interrupt.h"

#include <sys/time.h>

#define FROM_OUTSIDE                                                                           \
	(SIGNAL_BIT(SIGHUP) | SIGNAL_BIT(SIGINT) | SIGNAL_BIT(SIGQUIT) | SIGNAL_BIT(SIGUSR1) | \
	 SIGNAL_BIT(SIGUSR2) | SIGNAL_BIT(SIGTERM) | SIGNAL_BIT(SIGWINCH))
#define TIMER_CHANGED ((unsigned)SIGNAL_BIT(SIGTIMER))
#define GRACE (3 * WAIT_SLICE)

enum { WATCHER_STACK_SIZE = 256 << 10, WATCHER_ID = 0x3ffffff8 };

volatile int __eintr_valid_flag = 1; /* tells musl's timed waits to believe EINTR */

static _Atomic signal_set recorded;
static _Atomic int64_t timer_interval;

/* Wakes the threads that have an interrupt to take. Returns the signals that any thread accepts. */
static signal_set wake_threads(void)
{
	signal_set accepted = 0;
	__tl_lock();
	pthread_t thread = __living_thread;
	do {
		struct interrupts *state = thread_variable(thread, &__interrupts);
		accepted |= ~state->blocked | state->awaited;
		__wake_thread(thread);
		thread = thread->next;
	} while (thread != __living_thread);
	__tl_unlock();
	return accepted;
}

static void post(int signal)
{
	a_fetch_or(&__process_signals[(signal - 1) / 32], 1u << (signal - 1) % 32);
	__pnacl_futex_wake((volatile int *)__process_signals, 1);
}

/* Returns the time until the timer next fires. With the lock, none fires after it was stopped. */
static int64_t run_timer(void)
{
	lock_signals();
	int64_t deadline = __timer_deadline, wait = deadline ? __time_until(deadline) : FOREVER;
	if (!wait) {
		/* The signal comes first: while there is a deadline, blocked threads look for it. */
		post(SIGALRM);
		__timer_deadline = timer_interval ? __deadline_after(timer_interval) : 0;
	}
	unlock_signals();
	return wait;
}

static int watch(void *argument unused)
{
	for (int64_t grace_end = 0;;) {
		a_fetch_and(__process_signals, ~TIMER_CHANGED);
		int64_t wait = run_timer();
		unsigned seen = __process_signals[0] & ~TIMER_CHANGED;
		signal_set pending = __pending_signals(&__interrupts), accepted = pending ? pending & wake_threads() : 0;
		if (!accepted) {
			grace_end = 0;
		} else if (!grace_end) {
			grace_end = __deadline_after(GRACE);
		} else if (!__time_until(grace_end)) {
			__interrupts.blocked = ~accepted;
			__take_interrupts();
			__interrupts.blocked = ~(signal_set)0;
			grace_end = 0;
			continue;
		}
		/* Nobody tells the watcher when a signal is taken or unblocked, so it keeps looking. */
		if (pending && wait > WAIT_SLICE / 4)
			wait = WAIT_SLICE / 4;
		struct pnacl_time storage;
		__pnacl_futex_wait((volatile int *)__process_signals, seen, service_timeout(wait, &storage));
	}
	return 0;
}

/* The watcher is not on musl's thread list, so a program with one thread still takes no locks. */
static int start_watcher(void)
{
	static volatile int started;
	static struct thread_start start = {watch, 0};
	if (a_swap(&started, 1))
		return 0;
	size_t size = WATCHER_STACK_SIZE + libc.tls_size;
	unsigned char *stack = __mmap(0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (stack != MAP_FAILED) {
		pthread_t watcher = __copy_tls(stack + WATCHER_STACK_SIZE);
		watcher->self = watcher->next = watcher->prev = watcher;
		watcher->tid = WATCHER_ID;
		watcher->locale = &libc.global_locale;
		watcher->robust_list.head = &watcher->robust_list.head;
		((struct interrupts *)thread_variable(watcher, &__interrupts))->blocked = ~(signal_set)0;
		if (__pnacl_thread_create(stack + WATCHER_STACK_SIZE, stack, TP_ADJ(watcher), &start) >= 0)
			return 0;
		__munmap(stack, size);
	}
	started = 0;
	return -ENOMEM;
}

void __watch_signals(signal_set signals)
{
	for (signals &= FROM_OUTSIDE & ~recorded; signals; signals &= signals - 1) {
		int signal = __builtin_ctzll(signals) + 1;
		recorded |= SIGNAL_BIT(signal);
		start_watcher(); /* without it, threads still take the signal when they block */
		__pnacl_signal_action(signal, PNACL_SIGNAL_RECORD, __process_signals);
	}
}

static void set_action(int signal, const struct sigaction *action, struct sigaction *old)
{
	lock_signals();
	struct signal_action before = __signal_actions[signal];
	if (action)
		__signal_actions[signal] =
			(struct signal_action){action->sa_handler, action->sa_flags, read_set(&action->sa_mask) & ~UNBLOCKABLE};
	unlock_signals();
	if (old) {
		*old = (struct sigaction){.sa_handler = before.handler, .sa_flags = before.flags};
		write_set(&old->sa_mask, before.mask);
	}
}

int __sigaction(int signal, const struct sigaction *action, struct sigaction *old)
{
	int reserved = signal >= SIGTIMER && signal <= SIGSYNCCALL;
	if (signal < 1 || signal >= _NSIG || reserved || (action && UNBLOCKABLE & SIGNAL_BIT(signal)))
		return __syscall_ret(-EINVAL);
	/* A kernel would have delivered by now what is pending, so that belongs to the old action. */
	__take_interrupts();
	set_action(signal, action, old);
	if (!action)
		return 0;
	if (__signal_is_ignored(signal))
		while (__claim_signal(SIGNAL_BIT(signal))) {}
	void (*handler)(int) = __signal_actions[signal].handler;
	if ((handler != SIG_DFL && handler != SIG_IGN) || __interrupts.blocked & SIGNAL_BIT(signal)) {
		__watch_signals(SIGNAL_BIT(signal));
	} else if (FROM_OUTSIDE & SIGNAL_BIT(signal)) {
		recorded &= ~SIGNAL_BIT(signal);
		__pnacl_signal_action(signal, handler == SIG_IGN ? PNACL_SIGNAL_IGNORE : PNACL_SIGNAL_DEFAULT, __process_signals);
	}
	return 0;
}

weak_alias(__sigaction, sigaction);

LINUX(kill, pid_t, process, int, signal)
{
	if (signal < 0 || signal >= _NSIG)
		return -EINVAL;
	if (process && abs(process) != __pnacl_process_id())
		return -ESRCH;
	if (!signal || !(__interrupts.blocked & SIGNAL_BIT(signal)))
		return raise(signal);
	if (libc.threads_minus_1)
		start_watcher();
	post(signal);
	return 0;
}

LINUX(rt_sigtimedwait, const sigset_t *, set, siginfo_t *, info, const struct timespec *, timeout)
{
	if (timeout && !valid_time(timeout))
		return -EINVAL;
	signal_set awaited = read_set(set) & ~UNBLOCKABLE;
	__watch_signals(awaited);
	int64_t deadline = __deadline_after(nanoseconds(timeout));
	int signal, interrupted = 0;
	__interrupts.awaited = awaited;
	/* An interruption may be for an awaited signal that another thread then claims. */
	while (!(signal = __claim_signal(awaited)) && !interrupted && __time_until(deadline))
		interrupted = __sleep_until(deadline);
	__interrupts.awaited = 0;
	if (signal && info)
		*info = (siginfo_t){.si_signo = signal, .si_code = SI_USER};
	return signal ?: interrupted ?: -EAGAIN;
}

static struct timeval to_timeval(int64_t duration)
{
	int64_t microseconds = duration / 1000 + (duration % 1000 != 0);
	return (struct timeval){microseconds / 1000000, microseconds % 1000000};
}

static int64_t from_timeval(struct timeval t)
{
	return nanoseconds(&(struct timespec){.tv_sec = t.tv_sec, .tv_nsec = t.tv_usec * 1000});
}

static int valid_timeval(struct timeval t)
{
	return t.tv_sec >= 0 && t.tv_usec >= 0 && t.tv_usec < 1000000;
}

int getitimer(int which, struct itimerval *timer)
{
	if (which != ITIMER_REAL)
		return __syscall_ret(-EINVAL);
	int64_t deadline = __timer_deadline;
	*timer = (struct itimerval){to_timeval(timer_interval), to_timeval(deadline ? __time_until(deadline) : 0)};
	return 0;
}

int setitimer(int which, const struct itimerval *restrict timer, struct itimerval *restrict old)
{
	if (which != ITIMER_REAL || !valid_timeval(timer->it_value) || !valid_timeval(timer->it_interval))
		return __syscall_ret(-EINVAL);
	int64_t first = from_timeval(timer->it_value);
	if (first && start_watcher())
		return __syscall_ret(-ENOMEM);
	if (old)
		getitimer(which, old);
	lock_signals();
	timer_interval = first ? from_timeval(timer->it_interval) : 0;
	__timer_deadline = first ? __deadline_after(first) : 0;
	unlock_signals();
	post(SIGTIMER);
	return 0;
}
