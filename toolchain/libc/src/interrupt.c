/* A thread's inbox, and the running of handlers. See interrupt.h. */
#include "interrupt.h"

/* How many threads are alerted. A safepoint tests this, which is cheaper than a thread-local. */
volatile int __pnacl_alerts;

_Thread_local volatile int __cancellable;

static _Thread_local struct pnacl_inbox inbox;
static _Thread_local _Atomic int runtime_number = -1;

static struct signal_action actions[_NSIG];
static signal_set known_actions; /* the others are still as the process inherited them */

#define STOPPING (SIGNAL_BIT(SIGSTOP) | SIGNAL_BIT(SIGTSTP) | SIGNAL_BIT(SIGTTIN) | SIGNAL_BIT(SIGTTOU))
#define IGNORED_BY_DEFAULT (SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGCONT) | SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGWINCH))

void __move_inbox(void)
{
	runtime_number = __pnacl_signal_inbox(&inbox, &__pnacl_alerts);
}

void __open_inbox(void)
{
	if (runtime_number < 0)
		__move_inbox();
}

int __is_alerted(void)
{
	return inbox.alert;
}

int __is_ignored(void (*handler)(int), int signal)
{
	return handler == SIG_IGN || (handler == SIG_DFL && IGNORED_BY_DEFAULT & SIGNAL_BIT(signal));
}

static int disposition(const struct signal_action *action)
{
	return !action			       ? PNACL_SIGNAL_UNCHANGED
	       : action->handler == SIG_DFL ? PNACL_SIGNAL_DEFAULT
	       : action->handler == SIG_IGN ? PNACL_SIGNAL_IGNORE
					       : PNACL_SIGNAL_RECORD;
}

/* Handlers call this too, so its lock must neither run one nor sleep. */
struct signal_action __swap_action(int signal, const struct signal_action *next)
{
	static volatile int lock;
	__safepoints_off++;
	while (a_swap(&lock, 1))
		__pnacl_yield();
	int known = !!(known_actions & SIGNAL_BIT(signal));
	if ((next || !known) && __pnacl_signal_disposition(signal, disposition(next)) == PNACL_SIGNAL_IGNORE && !known)
		actions[signal].handler = SIG_IGN;
	known_actions |= SIGNAL_BIT(signal);
	struct signal_action before = actions[signal];
	if (next)
		actions[signal] = *next;
	a_store(&lock, 0);
	__safepoints_off--;
	return before;
}

int __take_default_action(int signal)
{
	return STOPPING & SIGNAL_BIT(signal) ? __pnacl_signal_process(signal) : __pnacl_die(signal);
}

signal_set __posted_signals(void)
{
	signal_set posted = 0;
	for (int signal = 1; signal < _NSIG; signal++)
		if (inbox.signals[signal - 1].count)
			posted |= SIGNAL_BIT(signal);
	return posted;
}

int __claim_signal(signal_set signals, struct pnacl_origin *origin)
{
	__safepoints_off++;
	int signal = __builtin_ffsll(__posted_signals() & signals);
	if (signal) {
		*origin = inbox.signals[signal - 1].origin;
		/* Only real-time signals queue. */
		if (signal < SIGTIMER)
			a_store(&inbox.signals[signal - 1].count, 0);
		else
			a_dec(&inbox.signals[signal - 1].count);
	}
	__safepoints_off--;
	return signal;
}

void __alert_thread(pthread_t thread)
{
	struct pnacl_inbox *theirs = thread_variable(thread, &inbox);
	if (!a_swap(&theirs->alert, 1))
		a_inc(&__pnacl_alerts);
	/* A thread that has no number yet has not blocked yet. */
	int number = *(_Atomic int *)thread_variable(thread, &runtime_number);
	if (number >= 0 && thread != __pthread_self())
		__pnacl_interrupt_thread(number);
}

void __post_signal(pthread_t thread, int signal, int code)
{
	struct pnacl_inbox *theirs = thread_variable(thread, &inbox);
	theirs->signals[signal - 1].origin = (struct pnacl_origin){code, __pnacl_process_id()};
	a_inc(&theirs->signals[signal - 1].count);
	__alert_thread(thread);
}

/* The link knows this function by its name: no other calls a handler. */
noinline void __pnacl_call_handler(void (*handler)(int, siginfo_t *, void *), int signal, siginfo_t *info, void *context)
{
	handler(signal, info, context);
}

static void set_mask(signal_set blocked)
{
	if (blocked != __blocked_signals)
		__pnacl_signal_mask(__blocked_signals = blocked);
}

/* The handler is the program's own code again, and may never come back. */
static void run_handler(struct signal_action action, int signal, struct pnacl_origin origin)
{
	siginfo_t info = {.si_signo = signal, .si_code = origin.code, .si_pid = origin.process, .si_uid = PNACL_USER};
	ucontext_t context = {0};
	write_set(&context.uc_sigmask, __blocked_signals);
	set_mask(__blocked_signals | action.mask | (action.flags & SA_NODEFER ? 0 : SIGNAL_BIT(signal)));
	int off = __safepoints_off, cancellable = __cancellable;
	__safepoints_off = __cancellable = 0;
	/* Other signals in the inbox need not wait for this handler to end. */
	if (__posted_signals() & ~__blocked_signals)
		__alert_thread(__pthread_self());
	__pnacl_call_handler((void *)action.handler, signal, &info, &context);
	__safepoints_off = off, __cancellable = cancellable;
	set_mask(read_set(&context.uc_sigmask) & ~UNBLOCKABLE);
}

static enum outcome deliver(int signal, struct pnacl_origin origin)
{
	struct signal_action action = __swap_action(signal, 0);
	if (__is_ignored(action.handler, signal))
		return UNDISTURBED;
	if (action.handler == SIG_DFL) {
		__take_default_action(signal);
		return UNDISTURBED;
	}
	if (action.flags & SA_RESETHAND)
		__swap_action(signal, &(struct signal_action){SIG_DFL, action.flags & ~SA_SIGINFO, action.mask});
	run_handler(action, signal, origin);
	return action.flags & SA_RESTART ? HANDLED_WITH_RESTART : HANDLED;
}

enum outcome __take_interrupts(void)
{
	enum outcome outcome = UNDISTURBED;
	struct pnacl_origin origin;
	__safepoints_off++;
	if (a_swap(&inbox.alert, 0))
		a_dec(&__pnacl_alerts);
	for (int signal; (signal = __claim_signal(~__blocked_signals, &origin));) {
		enum outcome next = deliver(signal, origin);
		outcome = next > outcome ? next : outcome;
	}
	__safepoints_off--;
	return __cancellable && __pthread_self()->cancel ? CANCELLED : outcome;
}

void __raise_now(int signal)
{
	__post_signal(__pthread_self(), signal, SI_TKILL);
	__take_interrupts();
}

noinline __attribute__((__cold__)) void __pnacl_safepoint(void)
{
	if (!inbox.alert || __safepoints_off)
		return;
	__take_interrupts();
	if (__pthread_self()->cancelasync)
		__testcancel();
}
