/* Signals. None comes from outside, and libc delivers most of the program's own. These are the ones that it sends
 * to the whole process while the sender blocks them. */

static uint8_t actions[SIGRTMAX + 1];
static int pending[SIGRTMAX + 1];

static bool is_signal(int signal) { return signal >= 1 && signal <= SIGRTMAX && (signal < SIGRTMIN || signal > SIGRTMIN + 2); }

static bool is_stopping(int signal) { return signal >= SIGSTOP && signal <= SIGTTOU; }

static void deliver(struct thread *thread, int signal) {
  if (actions[signal] == PNACL_SIGNAL_DEFAULT && is_fatal_signal(signal)) die(signal);
  if (actions[signal] != PNACL_SIGNAL_RECORD || !thread->inbox) return;
  struct pnacl_inbox *inbox = linear(thread->inbox);
  inbox->signals[signal - 1].origin = (struct pnacl_origin){0, PROCESS_ID};
  __atomic_add_fetch(&inbox->signals[signal - 1].count, 1, __ATOMIC_SEQ_CST);
  if (!__atomic_exchange_n(&inbox->alert, 1, __ATOMIC_SEQ_CST)) __atomic_add_fetch((int *)linear(thread->alerts), 1, __ATOMIC_SEQ_CST);
  interrupt(thread);
}

static void deliver_unblocked(struct thread *thread) {
  for (int signal = 1; signal <= SIGRTMAX; signal++)
    for (; pending[signal] && !(thread->blocked_signals & SIGNAL_BIT(signal)); pending[signal]--) deliver(thread, signal);
}

int pnacl_service_signal_inbox(address inbox, address alerts) {
  if ((inbox | alerts) % 4) return -EINVAL;
  if (!reach(inbox, sizeof(struct pnacl_inbox), PROT_WRITE) || !reach(alerts, sizeof(int), PROT_WRITE)) return -EFAULT;
  LOCKED;
  struct thread *self = this_thread();
  self->inbox = inbox, self->alerts = alerts;
  return self - threads;
}

int pnacl_service_signal_disposition(int signal, int action) {
  if (!is_signal(signal) || (unsigned)action > PNACL_SIGNAL_UNCHANGED) return -EINVAL;
  LOCKED;
  int before = actions[signal];
  if (action == PNACL_SIGNAL_UNCHANGED) return before;
  if (signal == SIGKILL || signal == SIGSTOP) return -EINVAL;
  actions[signal] = action;
  if (action == PNACL_SIGNAL_IGNORE || (action == PNACL_SIGNAL_DEFAULT && !is_fatal_signal(signal))) pending[signal] = 0;
  return before;
}

int pnacl_service_signal_mask(uint64_t blocked) {
  LOCKED;
  this_thread()->blocked_signals = blocked & ~SIGNAL_BIT(SIGKILL);
  deliver_unblocked(this_thread());
  return 0;
}

int pnacl_service_signal_pending(address result) {
  OUT(uint64_t, set, result);
  LOCKED;
  *set = 0;
  for (int signal = 1; signal <= SIGRTMAX; signal++)
    if (pending[signal]) *set |= SIGNAL_BIT(signal);
  return 0;
}

int pnacl_service_signal_wait(uint64_t set, address timeout, address result) {
  TIME(time, timeout);
  OUT(struct pnacl_origin, origin, result);
  LOCKED;
  for (int64_t deadline = deadline_after(time);;) {
    for (int signal = 1; signal <= SIGRTMAX; signal++)
      if (pending[signal] && set & SIGNAL_BIT(signal)) return *origin = (struct pnacl_origin){0, PROCESS_ID}, pending[signal]--, signal;
    int error = block(pending, time_until(deadline, CLOCK_MONOTONIC));
    if (error) return error == -ETIMEDOUT ? -EAGAIN : error;
  }
}

int pnacl_service_signal_process(int signal) {
  if (!is_signal(signal)) return -EINVAL;
  LOCKED;
  if (is_stopping(signal) && actions[signal] == PNACL_SIGNAL_DEFAULT) return -EPERM;
  pending[signal] = signal < SIGRTMIN ? 1 : pending[signal] + 1; /* only real-time signals queue */
  for (struct thread *thread = threads; thread < threads + thread_count; thread++)
    if (is_running(thread)) deliver_unblocked(thread);
  wake_all(pending);
  return 0;
}

int pnacl_service_interrupt_thread(int number) {
  LOCKED;
  if ((unsigned)number >= (unsigned)thread_count || !threads[number].inbox) return -EINVAL;
  return interrupt(threads + number), 0;
}

/* It is about signals from outside. */
int pnacl_service_signal_action(int signal, int action, address word UNUSED) {
  return is_signal(signal) && (unsigned)action < PNACL_SIGNAL_UNCHANGED ? 0 : -EINVAL;
}

/* alarm cannot fail, and a program that relies on it must not wait for ever. */
int pnacl_service_interval_timer(int which, address given, address old) {
  if ((unsigned)which > 2) return -EINVAL;
  if (given) {
    IN(struct pnacl_timer, timer, given);
    if (timer->first.seconds || timer->first.nanoseconds) {
      print("pnacl: error: WebAssembly has no timers for alarm or setitimer: read the clock, or use a thread\n");
      leave(STATUS_RUNTIME);
    }
  }
  if (!old) return 0;
  OUT(struct pnacl_timer, before, old);
  return *before = (struct pnacl_timer){0}, 0;
}
