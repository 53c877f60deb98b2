/* Stopping a program that has gone wrong, or has run out of time. */

static volatile address trap_word;

static int service_watch_traps(address at) {
  TRY(check_futex(at, PROT_WRITE));
  return trap_word = at, 0;
}

/* A fuzzer then saves the input that trapped. */
static void tell_watcher(void) {
  enum { MONOTONIC = 1 };
  address at = trap_word;
  if (!at || check_futex(at, PROT_WRITE) < 0) return;
  __atomic_store_n(&has_spoken, true, __ATOMIC_SEQ_CST);
  __atomic_store_n((int *)native(at), 1, __ATOMIC_SEQ_CST);
  sys(futex, native(at), FUTEX_WAKE | futex_scope(at), INT32_MAX);
  for (struct pnacl_time left = {.seconds = 10}; sys(clock_nanosleep, MONOTONIC, 0, &left, &left) == -EINTR;) {}
}

/* The message names the function at pc. */
static _Noreturn void report(const char *cause, word pc, const struct walk *w) {
  char name[sizeof((struct pnacl_source *)0)->function];
  struct text text = TEXT(name);
  const char *found = function_at(&pnacl_image, pc);
  if (found) put_printable(&text, (struct reader){(const void *)found, image_bytes(&pnacl_image).end});
  if (speak("pnacl: trap: ", (const char *[]){cause, *name ? ", in function " : "", name, NULL})) print_backtrace(w), tell_watcher();
  leave(STATUS_TRAP);
}

static __attribute__((noinline)) _Noreturn void trap(word reason, const void *return_address) {
  struct walk w;
  prepare_own_walk(&w);
  start_here(&w);
  report(cause_of(reason), (word)(return_address ?: __builtin_return_address(0)) - 1, &w);
}

/* A program has no host. */
static int service_call_host(address frame) {
  (void)frame;
  trap(TRAP_NOT_A_FUNCTION, __builtin_return_address(0));
}

/* For a stack that ran out, which it may do inside the runtime. */
static word innermost_translated(struct walk w) {
  uint32_t place = 0;
  if (function_at(&pnacl_image, w.at.pc)) return w.at.pc;
  walk_stack(&w, &place, 1);
  return (word)&pnacl_image + place;
}

static HANDLER void on_fault(int signal, struct siginfo *info, word *context) {
  if (info->code <= 0) return on_sent_fault(signal, info, context);
  struct walk w;
  prepare_own_walk(&w);
  start_at_signal(&w, context);
  for (const struct thread *thread = threads; thread < threads + COUNT(threads); thread++)
    if (thread->mapping && info->fault - (word)thread->mapping < guard_size())
      report(cause_of_fault(signal, true), innermost_translated(w), &w);
  report(cause_of_fault(signal, false), w.at.pc, &w);
}

/* The timer repeats, in case the message blocks on a full pipe. */
static void on_time_limit(void) {
  static int expired;
  if (!__atomic_exchange_n(&expired, 1, __ATOMIC_RELAXED)) speak("pnacl: ", (const char *[]){"the program ran past its time limit", NULL});
  leave(STATUS_TIME_LIMIT);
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
