/* Samples for `pnacl run --profile`. Each thread has a timer on its own CPU time. At each expiry it writes its call stack
 * to a pipe, as the struct sample below, and internal/run/profile reads that. */

static int sample_pipe;

enum { THREAD_CPU = 3 };

/* It may wrap. */
static uint32_t microseconds_used(void) {
  struct pnacl_time now = {0};
  sys(clock_gettime, THREAD_CPU, &now);
  return (uint32_t)now.seconds * 1000000 + (uint32_t)now.nanoseconds / 1000;
}

static HANDLER void on_sample(int signal, struct siginfo *info, word *context) {
  /* A pipe takes up to 4,096 bytes in one piece. The place 0 stands for the runtime or the kernel. */
  struct sample { uint32_t count, thread, microseconds, places[512]; } s;
  struct thread *thread = this_thread();
  struct walk w;
  (void)signal, (void)info;
  uint32_t used = microseconds_used();
  s.thread = thread - threads, s.microseconds = used - thread->sampled_until, thread->sampled_until = used;
  prepare_own_walk(&w);
  start_at_signal(&w, context);
  s.places[0] = 0, s.count = !function_at(&pnacl_image, w.at.pc);
  s.count += walk_stack(&w, s.places + s.count, COUNT(s.places) - s.count);
  sys(write, sample_pipe, &s, offsetof(struct sample, places) + s.count * sizeof *s.places);
}

static void prepare_sampling(void) {
  uint64_t fd;
  const char *text = setting("PNACL_SAMPLE_PIPE");
  if (!*text) return;
  if (*read_digits(text, &fd) || fd > INT32_MAX) REFUSE("PNACL_SAMPLE_PIPE is only for pnacl run --profile");
  sample_pipe = fd, self->is_sampled = true;
  host_on_signal(SAMPLE_SIGNAL, (void *)on_sample, SA_RESTART, ~KEPT_SIGNALS & ~SIGNAL_BIT(TIME_LIMIT_SIGNAL));
}

/* The kernel looks at such timers only at its own ticks, so a sample says how much time it stands for. */
static void start_sampling(struct thread *thread) {
  enum { TO_THREAD = 4 };
  static const char warning[] = "pnacl: warning: the system gave no more timers, so the profile lacks some threads\n";
  static int warned;
  struct { word value; int signal, how, thread, rest[13]; } event = {0, SAMPLE_SIGNAL, TO_THREAD, service_thread_id(), {0}};
  struct pnacl_timer times = {.repeat.nanoseconds = 1000000, .first.nanoseconds = 1000};
  thread->sampled_until = microseconds_used();
  if (sys(timer_create, THREAD_CPU, &event, &thread->timer) < 0) thread->timer = -1;
  if (sys(timer_settime, thread->timer, 0, &times) < 0 && !__atomic_exchange_n(&warned, 1, __ATOMIC_RELAXED))
    sys(write, 2, warning, sizeof warning - 1);
}

/* A sample that fell due would cut a blocking call short, which the program could tell. It is taken just afterwards. */
static void hold_samples(bool hold) {
  enum { BLOCK, UNBLOCK };
  sys(rt_sigprocmask, hold ? BLOCK : UNBLOCK, &(uint64_t){SIGNAL_BIT(SAMPLE_SIGNAL)}, 0, sizeof(uint64_t));
}
