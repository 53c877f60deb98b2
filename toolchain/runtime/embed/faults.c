/* The process's signal handler. It takes what a sandbox caused, and passes all else on to the handler
 * that was there. It runs on the host's alternate stack, and knows a thread by the interrupted one. */

/* The instance whose base is each multiple of 4 GiB. */
static struct pnacl_instance *volatile owners[IS_64_BIT ? 1 << 16 : 1];

static struct pnacl_instance *volatile *owner_of(word at) { return owners + ((uint64_t)at >> 32) % COUNT(owners); }

/* Has the thread go back to its host when the handler returns. */
static void abandon_context(struct thread *thread, word *context, bool traces) {
  struct place away = fresh_place(thread, abandon_thread);
  struct walk w;
  start_at_signal(&w, context);
  if (traces || claim_backtrace(thread->instance)) write_backtrace(thread, &w);
  context[CONTEXT_PC] = away.pc, context[CONTEXT_SP] = away.sp;
}

static void on_interruption(struct thread *thread, word *context) {
  word pc = context[CONTEXT_PC];
  bool blocked = thread->waiting && is_in_syscall(pc), computing = is_in_text(&thread->instance->module->image, pc);
  if (computing && is_tentative(thread)) pause(thread);
  if (thread->instance->shared->failure && (blocked || computing))
    abandon_context(thread, context, false);
  else if (blocked)
    context[CONTEXT_PC] = (word)pnacl_syscall_begin; /* to test the thread's alert again */
}

/* The host was using a page when the library unmapped it, or cut its file short. It gets zeros. */
static bool mend_host_access(word at) {
  struct pnacl_instance *in = *owner_of(at);
  if (!IS_64_BIT || !in || at - (word)in->base >= MEMORY_SIZE || at < DATA_START) return false;
  record_failure(in, PNACL_TRAPPED, 0, (const char *[]){"trap: the host used a page that the library's memory did not allow", NULL}, false);
  return !failed(host_map(at & -host.page_size, host.page_size, PROT_READ | PROT_WRITE, ANONYMOUS | MAP_FIXED, -1, 0));
}

static HANDLER __attribute__((noinline)) int handle_signal(int signal, void *information, void *registers) {
  const struct siginfo *info = information;
  word *context = registers, pc = context[CONTEXT_PC];
  struct thread *thread = *is_stack(context[CONTEXT_SP]) ? thread_on(context[CONTEXT_SP]) : NULL;
  if (signal == SIGURG) { /* it may be for the host as well, since two of them merge */
    if (thread) on_interruption(thread, context);
    return false;
  }
  /* The write that raised it fails too, and libc does the rest. */
  if (signal == SIGPIPE || signal == SIGXFSZ) return thread && pc == (word)pnacl_syscall_end;
  if (info->code <= 0) return false; /* another process sent it */
  /* The stack may also run out in the vDSO. */
  bool overflow = thread && info->fault - ((word)thread & -NATIVE_STACK) < NATIVE_GUARD;
  if (!thread || (!overflow && !is_in_text(&thread->instance->module->image, pc) && !is_in_text(&own_image, pc)))
    return (signal == SIGSEGV || signal == SIGBUS) && mend_host_access(info->fault);
  const char *cause[] = {"trap: ", cause_of_fault(signal, overflow), NULL};
  abandon_context(thread, context, record_failure(thread->instance, PNACL_TRAPPED, 0, cause, true));
  return true;
}

#define SA_RESETHAND 0x80000000u

/* The handlers that ours replaced: at first, and when the host had last put one of its own in its place. */
static struct sigaction first_actions[SIGXFSZ + 1], latest_actions[SIGXFSZ + 1];

static void on_signal(int signal, struct siginfo *info, word *context) {
  if (handle_signal(signal, info, context)) return;
  /* The host's handler may pass the signal on to the one that it replaced, which is this one. */
  word *seen = &info->rest[8];
  struct sigaction *next = *seen == (word)on_signal ? first_actions + signal : latest_actions + signal;
  bool is_fault = signal != SIGURG && signal != SIGPIPE && signal != SIGXFSZ && info->code > 0;
  *seen = (word)on_signal;
  void *handler = next->handler;
  if (handler != SIG_DFL && handler != SIG_IGN) {
    if (next->flags & SA_RESETHAND) next->handler = SIG_DFL; /* a crash handler counts on the next signal being fatal */
    ((void (*)(int, struct siginfo *, word *))handler)(signal, info, context);
  } else if (is_fault || (handler == SIG_DFL && signal != SIGURG)) {
    host_on_signal(signal, SIG_DFL, 0, 0);
    sys(tgkill, sys(getpid, 0), sys(gettid, 0), signal);
  }
}

static void catch_signal(int signal) {
  static volatile int busy;
  static bool caught[SIGXFSZ + 1];
  struct sigaction now = {0};
  while (__atomic_exchange_n(&busy, 1, __ATOMIC_ACQUIRE)) sys(sched_yield, 0);
  sys(rt_sigaction, signal, NULL, &now, sizeof now.mask);
  if (now.handler != on_signal && (now.handler != SIG_IGN || (signal != SIGPIPE && signal != SIGXFSZ))) {
    latest_actions[signal] = now;
    if (!caught[signal]) first_actions[signal] = now, caught[signal] = true;
    /* The host's handler gets the mask that it asked for. Where qemu keeps a mask differs by ISA. */
    uint64_t blocked = (now.mask[0] | now.late_mask[0]) | (uint64_t)(now.mask[1] | now.late_mask[1]) << 32;
    host_on_signal(signal, on_signal, SA_RESTART | (now.flags & SA_NODEFER), blocked | SIGNAL_BIT(SIGURG));
  }
  __atomic_store_n(&busy, 0, __ATOMIC_RELEASE);
}

/* Runs for each new instance, in case the host has set a handler of its own meanwhile. */
static void catch_signals(void) {
  static const uint8_t signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGURG, SIGPIPE, SIGXFSZ};
  for (size_t i = 0; i < COUNT(signals); i++) catch_signal(signals[i]);
}
