/* Stopping a program that has gone wrong, or has run out of time. */

static bool is_translated(word pc) { return function_at(&pnacl_image, pc); }

static _Noreturn void report(const char *cause, word pc) {
  const char *name = function_at(&pnacl_image, pc);
  if (name && *name) STOP(STATUS_TRAP, "trap: ", cause, ", in function ", name);
  STOP(STATUS_TRAP, "trap: ", cause);
}

static _Noreturn void trap(word reason, const void *return_address) {
  report(cause_of(reason), (word)(return_address ?: __builtin_return_address(0)) - 1);
}

/* A program has no host. */
static int service_call_host(address frame) {
  (void)frame;
  trap(TRAP_NOT_A_FUNCTION, __builtin_return_address(0));
}

/* The innermost translated function on a stack that ran out inside the runtime. */
static word innermost_caller(const struct thread *thread) {
  const word *slot = (const word *)stack_bottom(thread);
  for (const word *end = slot + PAGE / sizeof *slot; slot < end; slot++)
    if (is_translated(*slot - 1)) return *slot - 1;
  return 0;
}

static void on_fault(int signal, struct siginfo *info, word *context) {
  word pc = context[CONTEXT_PC];
  if (info->code <= 0) return on_sent_fault(signal, info, context);
  for (const struct thread *thread = threads; thread < threads + COUNT(threads); thread++)
    if (thread->mapping && info->fault - (word)thread->mapping < guard_size())
      report(cause_of_fault(signal, true), is_translated(pc) ? pc : innermost_caller(thread));
  report(cause_of_fault(signal, false), pc);
}

/* The timer repeats, in case the message blocks on a full pipe. */
static void on_time_limit(void) {
  static int expired;
  if (__atomic_exchange_n(&expired, 1, __ATOMIC_RELAXED)) leave(STATUS_TIME_LIMIT);
  STOP(STATUS_TIME_LIMIT, "the program ran past its time limit");
}

/* Zero for none. */
static struct timeval time_limit_setting(void) {
  const char *text = setting("PNACL_TIME_LIMIT");
  uint64_t seconds;
  long microseconds = 0;
  const char *rest = read_digits(text, &seconds);
  if (*rest == '.')
    for (long unit = 100000; *++rest >= '0' && *rest <= '9'; unit /= 10) microseconds += (*rest - '0') * unit;
  if (*text && (*rest || seconds > INT32_MAX || (!seconds && !microseconds)))
    REFUSE("PNACL_TIME_LIMIT is \"", text, "\": give a number of seconds, as in 30 or 0.5");
  return (struct timeval){seconds, microseconds};
}

static void start_time_limit(void) {
  enum { MONOTONIC = 1 };
  struct timeval limit = time_limit_setting();
  if (!limit.seconds && !limit.microseconds) return;
  has_time_limit = true;
  host_on_signal(TIME_LIMIT_SIGNAL, (void *)on_time_limit, SA_NODEFER, PROGRAM_SIGNALS);
  struct { word value; int signal, rest[15]; } event = {.signal = TIME_LIMIT_SIGNAL};
  struct pnacl_timer times = {{.seconds = 1}, {limit.seconds, limit.microseconds * 1000}};
  int timer;
  if (sys(timer_create, MONOTONIC, &event, &timer) < 0 || sys(timer_settime, timer, 0, &times) < 0)
    REFUSE("cannot start the timer for PNACL_TIME_LIMIT");
}

static void catch_signals(void) {
  for (int signal = 1; signal <= SIGPIPE; signal++)
    if (SIGNAL_BIT(signal) & KEPT_SIGNALS) keep_signal(signal, signal == SIGPIPE ? SIG_IGN : (void *)on_fault);
  host_block_signals(0);
  start_time_limit();
}
