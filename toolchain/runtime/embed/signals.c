/* The services for signals. The process's own are the host's, so a library gets only those that its
 * threads send each other, and libc passes those on by itself. */

static int service_signal_inbox(address inbox, address alerts) {
  struct thread *thread = this_thread();
  TRY(check_futex(alerts, PROT_WRITE));
  TRY(check_futex(inbox, PROT_WRITE));
  TRY(check(inbox, sizeof(struct pnacl_inbox), PROT_WRITE));
  thread->inbox = inbox;
  return thread->channel - thread->instance->shared->channels;
}

static int service_interrupt_thread(int number) {
  struct pnacl_instance *in = this_thread()->instance;
  if ((unsigned)number >= THREADS || !in->threads[number]) return -EINVAL;
  int id = __atomic_load_n(&in->threads[number]->id, __ATOMIC_SEQ_CST);
  return id ? sys(tgkill, sys(getpid, 0), id, SIGURG) : 0;
}

static int service_signal_disposition(int signal, int action) {
  return signal < 1 || signal > SIGRTMAX || (unsigned)action > PNACL_SIGNAL_UNCHANGED ? -EINVAL : PNACL_SIGNAL_DEFAULT;
}

static int service_signal_mask(uint64_t blocked) { return (void)blocked, 0; }

static int service_signal_pending(address result) { return copy_out(result, &(uint64_t){0}, sizeof(uint64_t)); }

static int service_signal_wait(uint64_t set, address timeout, address origin) {
  struct pnacl_time time;
  (void)set;
  if (timeout) TRY(copy_time(&time, timeout));
  TRY(check(origin, sizeof(struct pnacl_origin), PROT_WRITE));
  return blocking_sys(ppoll, NULL, 0, timeout ? &time : NULL) ?: -EAGAIN;
}

static int service_signal_process(int signal) { return signal < 1 || signal > SIGRTMAX ? -EINVAL : -EPERM; }

static int service_signal_action(int signal, int action, address pending) {
  if (action == PNACL_SIGNAL_RECORD) TRY(check_futex(pending, PROT_WRITE));
  return (void)signal, -EINVAL;
}

/* alarm cannot fail, and a library that relies on it must not wait for ever. */
static int service_interval_timer(int which, address given, address old) {
  struct pnacl_timer timer = {0};
  if ((unsigned)which > 2) return -EINVAL;
  if (given) TRY(copy_in(&timer, given, sizeof timer));
  if (timer.first.seconds || timer.first.nanoseconds)
    REFUSE("a library cannot use alarm or setitimer, since the timers are the host's: use a thread, or let the host cancel the call");
  return old ? copy_out(old, &(struct pnacl_timer){0}, sizeof timer) : 0;
}

/* A trap fails the whole instance at once. */
static int service_watch_traps(address at) { return (void)at, -ENOSYS; }
