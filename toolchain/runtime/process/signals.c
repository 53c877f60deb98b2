/* Signals. The kernel keeps each thread's mask, and so picks the thread that gets a signal. No code
 * of the program runs in a handler here: the signal goes into the thread's inbox, which libc reads. */

enum { TIME_LIMIT_SIGNAL = SIGRTMIN, INTERRUPT_SIGNAL, SAMPLE_SIGNAL };

/* The kernel's action for these stays the runtime's, and they are never blocked. */
#define KEPT_SIGNALS                                                                               \
  (SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGTRAP) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGFPE) |            \
   SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGPIPE))
#define OWN_SIGNALS (SIGNAL_BIT(TIME_LIMIT_SIGNAL) | SIGNAL_BIT(INTERRUPT_SIGNAL) | SIGNAL_BIT(SAMPLE_SIGNAL))
#define PROGRAM_SIGNALS (~(KEPT_SIGNALS | OWN_SIGNALS))

static volatile int kept_actions[SIGPIPE + 1]; /* what the program asked for */
static bool has_time_limit;

static bool is_signal(int signal) { return signal >= 1 && signal <= SIGRTMAX && !(SIGNAL_BIT(signal) & OWN_SIGNALS); }

static int action_of(void *handler) {
  return handler == SIG_DFL ? PNACL_SIGNAL_DEFAULT : handler == SIG_IGN ? PNACL_SIGNAL_IGNORE : PNACL_SIGNAL_RECORD;
}

static void keep_signal(int signal, void *handler) {
  kept_actions[signal] = action_of(host_on_signal(signal, handler, 0, PROGRAM_SIGNALS));
}

/* A thread that was about to block has already tested its alert, so it must test it again. */
static void on_interrupt(int signal, struct siginfo *info, word *context) {
  (void)signal, (void)info;
  if (is_in_syscall(context[CONTEXT_PC])) context[CONTEXT_PC] = (word)pnacl_syscall_begin;
}

static struct pnacl_origin origin_of(const struct siginfo *info) {
  return (struct pnacl_origin){info->code, info->code <= 0 ? info->sender : 0};
}

static void on_signal(int signal, struct siginfo *info, word *context) {
  const struct thread *thread = this_thread();
  if (!thread->inbox) return;
  struct pnacl_inbox *inbox = native(thread->inbox);
  inbox->signals[signal - 1].origin = origin_of(info);
  __atomic_add_fetch(&inbox->signals[signal - 1].count, 1, __ATOMIC_SEQ_CST);
  if (!__atomic_exchange_n(&inbox->alert, 1, __ATOMIC_SEQ_CST))
    __atomic_add_fetch((int *)native(thread->alerts), 1, __ATOMIC_SEQ_CST);
  on_interrupt(signal, info, context);
}

/* The signal of a fault, when a process sent it. */
static void on_sent_fault(int signal, struct siginfo *info, word *context) {
  int action = kept_actions[signal];
  if (action == PNACL_SIGNAL_RECORD) on_signal(signal, info, context);
  if (action != PNACL_SIGNAL_DEFAULT) return;
  host_on_signal(signal, SIG_DFL, 0, 0);
  sys(kill, sys(getpid, 0), signal);
}

static int service_signal_inbox(address inbox, address alerts) {
  struct thread *thread = this_thread();
  TRY(check_futex(alerts, PROT_WRITE));
  TRY(check_futex(inbox, PROT_WRITE));
  TRY(check(inbox, sizeof(struct pnacl_inbox), PROT_WRITE));
  if (thread == threads) thread->id = sys(getpid, 0);
  host_on_signal(INTERRUPT_SIGNAL, (void *)on_interrupt, 0, PROGRAM_SIGNALS);
  thread->alerts = alerts;
  thread->inbox = inbox;
  return thread - threads;
}

static int service_signal_disposition(int signal, int action) {
  void *const handlers[] = {SIG_DFL, SIG_IGN, (void *)on_signal};
  if (!is_signal(signal) || (unsigned)action > PNACL_SIGNAL_UNCHANGED) return -EINVAL;
  if (SIGNAL_BIT(signal) & KEPT_SIGNALS)
    return action == PNACL_SIGNAL_UNCHANGED ? kept_actions[signal]
                                            : __atomic_exchange_n(&kept_actions[signal], action, __ATOMIC_RELAXED);
  if (action == PNACL_SIGNAL_UNCHANGED) {
    struct sigaction now = {0};
    sys(rt_sigaction, signal, NULL, &now, sizeof now.mask);
    return action_of(now.handler);
  }
  if (signal == SIGKILL || signal == SIGSTOP) return -EINVAL;
  return action_of(host_on_signal(signal, handlers[action], 0, PROGRAM_SIGNALS));
}

static int service_signal_mask(uint64_t blocked) { return host_block_signals(blocked & PROGRAM_SIGNALS); }

static int service_signal_pending(address result) {
  uint64_t pending = 0;
  TRY(sys(rt_sigpending, &pending, sizeof pending));
  pending &= PROGRAM_SIGNALS;
  return copy_out(result, &pending, sizeof pending);
}

static int service_signal_wait(uint64_t set, address timeout, address origin) {
  struct pnacl_time time;
  struct siginfo info = {0};
  if (timeout) TRY(copy_time(&time, timeout));
  TRY(check(origin, sizeof(struct pnacl_origin), PROT_WRITE));
  set &= PROGRAM_SIGNALS;
  int signal = blocking_sys(rt_sigtimedwait, &set, &info, timeout ? &time : NULL, sizeof set);
  TRY(signal);
  struct pnacl_origin found = origin_of(&info);
  TRY(copy_out(origin, &found, sizeof found));
  return signal;
}

static int service_signal_process(int signal) {
  if (!is_signal(signal)) return -EINVAL;
  /* A process that is stopped would outlast its limit. */
  if (has_time_limit && signal >= SIGSTOP && signal <= SIGTTOU) return -EPERM;
  return sys(kill, sys(getpid, 0), signal);
}

static int service_interrupt_thread(int number) {
  if ((unsigned)number >= COUNT(threads) || !threads[number].inbox) return -EINVAL;
  return sys(tgkill, sys(getpid, 0), threads[number].id, INTERRUPT_SIGNAL);
}

static int service_die(int signal) {
  if (!is_fatal_signal(signal)) return -EINVAL;
  if (pnacl_canary != CANARY) leave(STATUS_RUNTIME);
  if (signal == SIGABRT) report_abort();
  /* qemu would add a line to the standard error. */
  sys(close, 2);
  /* It also renumbers the real-time signals, so those end with the status that a shell would show. */
  if (signal < SIGRTMIN) {
    host_on_signal(signal, SIG_DFL, 0, 0);
    host_block_signals(PROGRAM_SIGNALS & ~SIGNAL_BIT(signal));
    sys(kill, sys(getpid, 0), signal);
    sys(clock_nanosleep, 1, 0, &(struct pnacl_time){.seconds = 1}); /* another thread may take it */
  }
  leave(128 + signal);
}

/* Rounds up to microseconds, and down to what every ISA's kernel takes. */
static int copy_in_timeval(struct timeval *to, address from) {
  struct pnacl_time time;
  TRY(copy_time(&time, from));
  long microseconds = ((long)time.nanoseconds + 999) / 1000;
  if (time.seconds >= INT32_MAX) *to = (struct timeval){INT32_MAX, 0};
  else *to = (struct timeval){time.seconds + microseconds / 1000000, microseconds % 1000000};
  return 0;
}

static int service_interval_timer(int which, address given, address old) {
  enum { FIRST = sizeof(struct pnacl_time) }; /* the offset of pnacl_timer's second field */
  struct { struct timeval repeat, first; } timer, before;
  if ((unsigned)which > 2) return -EINVAL;
  if (given) {
    TRY(copy_in_timeval(&timer.repeat, given));
    TRY(copy_in_timeval(&timer.first, given + FIRST));
  }
  TRY(given ? sys(setitimer, which, &timer, &before) : sys(getitimer, which, &before));
  if (!old) return 0;
  TRY(copy_out_timeval(old, before.repeat));
  return copy_out_timeval(old + FIRST, before.first);
}

/* Programs of ABI version 1 get their signals in one word for the whole process. */
static volatile address pending_words[32];

static void record_signal(int signal) {
  address at = pending_words[signal];
  if (check_futex(at, PROT_WRITE) < 0) return;
  __atomic_fetch_or((uint32_t *)native(at), 1u << (signal - 1), __ATOMIC_SEQ_CST);
  sys(futex, at, FUTEX_WAKE_PRIVATE, INT32_MAX);
}

static int service_signal_action(int signal, int action, address pending) {
  const uint32_t from_outside =
      1 << SIGHUP | 1 << SIGINT | 1 << SIGQUIT | 1 << SIGUSR1 | 1 << SIGUSR2 | 1 << SIGTERM | 1 << SIGWINCH;
  void *const handlers[] = {SIG_DFL, SIG_IGN, (void *)record_signal};
  if ((unsigned)signal >= COUNT(pending_words) || !(from_outside >> signal & 1)) return -EINVAL;
  if ((unsigned)action >= COUNT(handlers)) return -EINVAL;
  if (action == PNACL_SIGNAL_RECORD) {
    TRY(check_futex(pending, PROT_WRITE));
    pending_words[signal] = pending;
  }
  host_on_signal(signal, handlers[action], 0, 0);
  return 0;
}
