/* The host's side of a switch. A Go host leaves these functions 512 bytes of stack.
 *
 * Go's scheduler must be told of a call that takes long, and telling it costs more than a short call does.
 * So Go enters tentatively. The thread then pauses before its first service, or when the scheduler's SIGURG
 * finds it computing; Go tells its scheduler, and has the thread proceed. */

/* Returns whether the thread has only paused. */
static inline __attribute__((always_inline)) bool run_from(struct thread *thread, struct place *place) {
#if IS_64_BIT
  word base = swap_base((word)thread->instance->base, host.more_capabilities), mode = float_mode();
  bool unusual = (mode & FLOAT_MODE_BITS) != DEFAULT_FLOAT_MODE;
  if (unusual) set_float_mode(DEFAULT_FLOAT_MODE);
  struct place *from = &thread->host;
  /* Before the runtime's own frames, which the library can read later, could save what the host left in registers. */
  SWITCH(from, place, CLEAR_REGISTERS);
  if (unusual) set_float_mode(mode);
  restore_base(base);
#else
  switch_to(&thread->host, place);
#endif
  if (thread->paused) return true;
  __atomic_store_n(&thread->id, 0, __ATOMIC_RELEASE);
  return false;
}

static const char *no_stack[] = {"there is no memory for another native stack", NULL};

static inline __attribute__((always_inline)) bool enter_as(struct pnacl_instance *in, uint32_t number, int id, bool tentative) {
  struct pnacl_channel *channel = in->shared->channels + number;
  struct thread *thread = in->threads[number];
  if (__builtin_expect(!thread, 0) && !(thread = provide_stack(in, number))) {
    record_failure(in, PNACL_REFUSED, 0, no_stack, false);
    return channel->event = PNACL_FAILED, false;
  }
  thread->block.services = service_table(tentative ? TENTATIVE : ORDINARY);
  /* Either stop sees this thread, or this thread sees the failure. A tentative one can wait until it pauses. */
  __atomic_store_n(&thread->id, id ? id : sys(gettid, 0), tentative ? __ATOMIC_RELAXED : __ATOMIC_SEQ_CST);
  /* A thread that is suspended goes on, to say where it was. */
  if (__atomic_load_n(&in->shared->failure, __ATOMIC_SEQ_CST) && (thread->abandoned || channel->command != PNACL_RESUME))
    return thread->id = 0, channel->event = PNACL_FAILED, false;
  return run_from(thread, &thread->guest);
}

/* Only global names reach a debugger. */
HIDDEN void enter(struct pnacl_instance *, uint32_t, int) __asm__("pnacl_runtime_enter");
HIDDEN void enter(struct pnacl_instance *in, uint32_t number, int id) { enter_as(in, number, id, false); }

static word enter_tentatively(struct pnacl_instance *in, uint32_t number, int id) { return enter_as(in, number, id, true); }

static void proceed(struct pnacl_instance *in, uint32_t number) {
  struct thread *thread = in->threads[number];
  thread->paused = false;
  run_from(thread, &thread->pause);
}

static bool is_tentative(const struct thread *thread) { return thread->block.services == service_table(TENTATIVE); }

/* A signal handler may call it: the host comes straight back, on the same thread and with signals still blocked. */
static __attribute__((noinline)) void pause(struct thread *thread) {
  thread->block.services = service_table(ORDINARY);
  thread->paused = true;
  switch_to(&thread->pause, &thread->host);
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
}

/* A signal may have paused the thread since its code read the table. */
static int serve_after_pause(word a, word b, word c, word d, word e, word f, int service(word, word, word, word, word, word)) {
  struct thread *thread = this_thread();
  if (is_tentative(thread)) pause(thread);
  if (thread->instance->shared->failure) leave_failed();
  return service(a, b, c, d, e, f);
}
