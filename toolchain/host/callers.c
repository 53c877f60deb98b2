/* What a thread of the host needs before it runs a library. */

static _Thread_local struct caller *current;
static struct caller *free_callers;
static unsigned caller_key;
static bool has_caller_key;

/* The host's own handlers run on it too. The lowest 64 KiB are a guard. */
enum { SIGNAL_GUARD = 64 << 10, SIGNAL_STACK = 256 << 10 };

/* A smaller stack of the host's is replaced: it must hold the runtime's handler, and the kernel's frame of up to 12 KiB. */
enum { SMALLEST_SIGNAL_STACK = 32 << 10 };

static void retire_caller(void *record) {
  struct caller *me = record;
  stack_t now;
  if (me->signal_stack) {
    if (!sigaltstack(NULL, &now) && now.start == (char *)me->signal_stack + SIGNAL_GUARD) sigaltstack(&(stack_t){.flags = SS_DISABLE}, NULL);
    munmap(me->signal_stack, SIGNAL_GUARD + SIGNAL_STACK);
  }
  STORE(me->kept, NULL);
  me->signal_stack = NULL, me->is_prepared = false, current = NULL;
  LOCK(&global_mutex);
  me->next_free = free_callers, free_callers = me;
}

static void before_fork(void) { pthread_mutex_lock(&global_mutex); }
static void after_fork(void) { pthread_mutex_unlock(&global_mutex); }

static void in_forked_child(void) {
  after_fork();
  if (current) current->id = syscall(NR_gettid);
}

/* musl reports only as much of the first thread's stack as has been used, so that one comes from its limit. */
static void find_stack(struct caller *me) {
  void *bottom = NULL;
  size_t size = 0;
  pthread_attr_t attributes;
  uint64_t limit[2];
  if (me->id == getpid() && !syscall(NR_prlimit64, 0L, (long)RLIMIT_STACK, NULL, limit)) {
    size = limit[0] >> 30 ? WORKER_STACK : limit[0];
    bottom = (char *)getauxval(AT_EXECFN) - size;
  } else if (!pthread_getattr_np(pthread_self(), &attributes)) {
    pthread_attr_getstack(&attributes, &bottom, &size);
    pthread_attr_destroy(&attributes);
  }
  me->stack_bottom = (uintptr_t)bottom, me->stack_margin = MIN(size / 4, 256 << 10);
}

static struct caller *this_caller(void) {
  if (current) return current;
  LOCK(&global_mutex);
  if (!has_caller_key && (pthread_key_create(&caller_key, retire_caller) || pthread_atfork(before_fork, after_fork, in_forked_child))) return NULL;
  has_caller_key = true;
  struct caller *me = free_callers ? free_callers : calloc(1, sizeof *me);
  if (!me) return NULL;
  free_callers = me->next_free;
  me->id = syscall(NR_gettid);
  find_stack(me);
  pthread_setspecific(caller_key, me);
  return current = me;
}

const pnacl_error *pnacl_prepare_thread(void) {
  static const sigset_t needed = {{SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGFPE) |
                                   SIGNAL_BIT(SIGTRAP) | SIGNAL_BIT(SIGURG)}};
  struct caller *me = this_caller();
  stack_t now;
  if (!me) return no_host_memory();
  if (sigaltstack(NULL, &now) || now.flags & SS_DISABLE || now.size < SMALLEST_SIGNAL_STACK) {
    if (!me->signal_stack && !(me->signal_stack = map(-1, 0, SIGNAL_GUARD + SIGNAL_STACK))) return no_host_memory();
    mprotect(me->signal_stack, SIGNAL_GUARD, PROT_NONE);
    if (sigaltstack(&(stack_t){(char *)me->signal_stack + SIGNAL_GUARD, 0, SIGNAL_STACK}, NULL)) return system_error("set a signal stack", errno);
  }
  pthread_sigmask(SIG_UNBLOCK, &needed, NULL);
  me->is_prepared = true;
  return NULL;
}

/* After it, `current` is set. A server's faults are its own, so its callers keep their signals as they are. */
static error_t prepare_for(const struct instance *in) {
  struct caller *me = this_caller();
  if (!me) return no_host_memory();
  return me->is_prepared || in->server ? NULL : pnacl_prepare_thread();
}
