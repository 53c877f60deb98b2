/* How an instance fails. A thread then leaves by dropping its frames, even the runtime's own. What
 * those held, such as a lock or a file, belongs to the instance and goes with it. */

/* The first failure counts. If a thread is given, the backtrace is kept for that one to write. */
static bool record_failure(struct pnacl_instance *in, uint32_t kind, int status, const char **texts, bool by_thread) {
  struct pnacl_shared *shared = in->shared;
  if (__atomic_exchange_n(&in->failing, 1, __ATOMIC_SEQ_CST)) {
    while (!__atomic_load_n(&shared->failure, __ATOMIC_SEQ_CST)) sys(sched_yield, 0);
    return false;
  }
  char *cause = shared->cause;
  for (; texts && *texts; texts++)
    for (const char *text = *texts; *text && cause < shared->cause + sizeof shared->cause - 1;) *cause++ = *text++;
  shared->status = status;
  in->traced = by_thread;
  __atomic_store_n(&shared->failure, kind, __ATOMIC_SEQ_CST);
  return true;
}

static bool claim_backtrace(struct pnacl_instance *in) { return !__atomic_exchange_n(&in->traced, 1, __ATOMIC_SEQ_CST); }

static _Noreturn void abandon_thread(void) {
  struct thread *thread = this_thread();
  thread->abandoned = true;
  thread->channel->event = PNACL_FAILED;
  switch_to(&thread->guest, &thread->host);
  __builtin_unreachable();
}

static __attribute__((noinline)) _Noreturn void leave_from_here(bool traces) {
  struct walk w;
  start_here(&w);
  if (traces) write_backtrace(this_thread(), &w);
  abandon_thread();
}

/* For a thread that finds that its instance has failed. It then takes the place of every service. */
static _Noreturn void leave_failed(void) { leave_from_here(claim_backtrace(this_thread()->instance)); }

static _Noreturn void fail(uint32_t kind, int status, const char **texts) {
  if (record_failure(this_thread()->instance, kind, status, texts, true)) leave_from_here(true);
  leave_failed();
}

static _Noreturn void refuse(const char **texts) { fail(PNACL_REFUSED, 0, texts); }

static _Noreturn void trap(word reason, const void *return_address) {
  (void)return_address;
  fail(PNACL_TRAPPED, 0, (const char *[]){"trap: ", cause_of(reason), NULL});
}

static int service_exit(int status) { fail(PNACL_EXITED, status, NULL); }

static int service_die(int signal) {
  if (!is_fatal_signal(signal)) return -EINVAL;
  uint32_t places[PNACL_MAX_BLAMED], count = signal == SIGABRT ? blamed_places(places) : 0;
  if (!count) fail(PNACL_SIGNALLED, signal, NULL);
  if (!record_failure(this_thread()->instance, PNACL_SIGNALLED, signal, NULL, true)) leave_failed();
  write_places(this_thread()->instance, places, count);
  abandon_thread();
}

static void close_files(struct pnacl_instance *in) {
  struct file *end = in->core.files + __atomic_exchange_n(&in->core.file_count, 0, __ATOMIC_SEQ_CST);
  for (struct file *file = in->core.files; file < end; file++) {
    if (!file->users) continue;
    if (file->family) sys(setsockopt, file->host, SOL_SOCKET, SO_LINGER, (int[2]){0}, sizeof(int[2])); /* or the host would wait */
    close_file(file);
  }
}

static void catch_signal(int signal);

/* A thread that computes or is blocked is stopped by the signal, and any other by its next service. */
static const char *stop(struct pnacl_instance *in) {
  bool running = false;
  record_failure(in, PNACL_STOPPED, 0, NULL, false);
  for (uint32_t channel = 0; channel < in->stack_count; channel++) {
    struct thread *thread = in->threads[channel];
    int id = thread ? __atomic_load_n(&thread->id, __ATOMIC_SEQ_CST) : 0;
    if (!id) continue;
    if (!running) catch_signal(SIGURG); /* the host may have come to ignore it */
    running = true;
    /* A tentative thread looks for itself, and must still be known as one. */
    void *const *ordinary = service_table(ORDINARY);
    __atomic_compare_exchange_n(&thread->block.services, &ordinary, service_table(STOPPED), false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
    sys(tgkill, sys(getpid, 0), id, SIGURG);
  }
  if (running) return "a thread still runs";
  close_files(in); /* so that its locks go now, though the host may need its memory for longer */
  return NULL;
}
