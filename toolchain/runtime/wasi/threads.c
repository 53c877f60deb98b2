/* Threads, over wasi-threads; and the one lock and the one way to wait that all services share.
 *
 * A thread of the host can end only by returning, which the program's frames do not allow. So one that exits waits
 * where it is, and runs the next new thread on top of those frames. */

/* After so many, the dead frames would crowd the engine's stack, and the host's thread sleeps for good. */
enum { MOST_LIVES = 256 };

enum { C_STACK_SIZE = 128 << 10 };

/* The link leaves room here for a C stack for each thread but the first, whose own lies below. */
extern char __heap_base[];

__attribute__((import_module("wasi"), import_name("thread-spawn"))) int thread_spawn(void *argument);

static struct thread {
  enum { FREE, RUNNING, IDLE } state;
  int lives;
  const void *key; /* what it waits for */
  int outcome;     /* 1 while it waits */
  address inbox, alerts;
  uint64_t blocked_signals;
  address stack_top, stack_limit, pointer, argument;
} threads[1 + PNACL_MAX_THREADS];

static int thread_count = 1; /* of the entries that have been used */

static int lock_word; /* 1 if held, and 2 if it may be awaited too */

static int take_lock(void) {
  int free = 0;
  if (__atomic_compare_exchange_n(&lock_word, &free, 1, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)) return 0;
  while (__atomic_exchange_n(&lock_word, 2, __ATOMIC_SEQ_CST)) __builtin_wasm_memory_atomic_wait32(&lock_word, 2, -1);
  return 0;
}

static void drop_lock(int *held UNUSED) {
  if (__atomic_exchange_n(&lock_word, 0, __ATOMIC_SEQ_CST) == 2) __builtin_wasm_memory_atomic_notify(&lock_word, 1);
}

/* Holds the lock for the rest of a service. */
#define LOCKED __attribute__((cleanup(drop_lock))) int held = take_lock()

/* Lets go of it for a call that may take long. */
#define UNLOCKED(call)                                                                             \
  ({                                                                                               \
    drop_lock(NULL);                                                                               \
    int result_ = (call);                                                                          \
    take_lock();                                                                                   \
    result_;                                                                                       \
  })

static struct thread *this_thread(void) {
  char *frame = __builtin_frame_address(0);
  return frame <= __heap_base ? threads : threads + 1 + (frame - 1 - __heap_base) / C_STACK_SIZE;
}

static bool is_running(const struct thread *thread) { return thread == threads || thread->state == RUNNING; }

static void wake(struct thread *thread, int outcome) {
  thread->key = NULL;
  __atomic_store_n(&thread->outcome, outcome, __ATOMIC_SEQ_CST);
  __builtin_wasm_memory_atomic_notify(&thread->outcome, 1);
}

static void interrupt(struct thread *thread) {
  if (thread->key) wake(thread, -EINTR);
}

static void wake_all(const void *key) {
  for (struct thread *thread = threads; thread < threads + thread_count; thread++)
    if (thread->key == key) wake(thread, 0);
}

/* Returns 0 if a thread has woken those that wait for the key. The caller holds the lock. */
static int block(const void *key, int64_t time) {
  struct thread *self = this_thread();
  if (self->inbox && __atomic_load_n((int *)linear(self->inbox), __ATOMIC_SEQ_CST)) return -ERESTART;
  self->key = key, self->outcome = 1;
  /* The notification that ended the last wait may come late. */
  while (UNLOCKED(__builtin_wasm_memory_atomic_wait32(&self->outcome, 1, time == FOREVER ? -1 : time)) == 0 && self->key) {}
  self->key = NULL;
  return self->outcome == 1 ? -ETIMEDOUT : self->outcome;
}

int pnacl_service_futex_wait(address at, int expected, address timeout) {
  IN(int, word, at);
  TIME(time, timeout);
  if (at % 4) return -EINVAL;
  LOCKED;
  return __atomic_load_n(word, __ATOMIC_SEQ_CST) != expected ? -EAGAIN : block(word, time);
}

int pnacl_service_futex_requeue(address at, int to_wake, int to_move, address to) {
  static int turn; /* the search goes round, so that no waiter starves */
  IN(int, word, at);
  IN(int, other, to);
  if ((at | to) % 4) return -EINVAL;
  LOCKED;
  int count = 0;
  for (int i = 1, start = turn; i <= thread_count && (count < to_wake || count - to_wake < to_move); i++) {
    struct thread *thread = threads + (start + i) % thread_count;
    if (thread->key != word) continue;
    if (count++ < to_wake) wake(thread, 0), turn = thread - threads;
    else thread->key = other;
  }
  return count;
}

int pnacl_service_futex_wake(address at, int count) { return pnacl_service_futex_requeue(at, MAX(count, 1), 0, at); }

int pnacl_service_thread_exit(address clear_word);

__attribute__((noinline)) static _Noreturn void run_thread(struct thread *self) {
  pnacl_set_thread_word(STACK_POINTER, self->stack_top);
  pnacl_set_thread_word(STACK_LIMIT, self->stack_limit);
  pnacl_set_thread_word(THREAD_POINTER, self->pointer);
  pnacl_set_thread_word(UNWINDING, 0);
  pnacl_enter_thread(self->argument);
  pnacl_service_thread_exit(0);
  __builtin_trap();
}

/* It has no frame of its own, since a new instance starts with the first thread's C stack. */
EXPORT("wasi_thread_start") __attribute__((noinline)) void start_thread(int id UNUSED, struct thread *self) {
  char *top = __heap_base + (self - threads) * C_STACK_SIZE;
  __asm__ volatile(".globaltype __stack_pointer, i32\nlocal.get %0\nglobal.set __stack_pointer" : : "r"(top) : "memory");
  run_thread(self);
}

int pnacl_service_thread_create(address top, address limit, address pointer, address argument) {
  top &= -16;
  if (limit > top || top > MEMORY_SIZE) return -EINVAL;
  LOCKED;
  struct thread *thread = NULL;
  for (struct thread *t = threads + MIN(thread_count, PNACL_MAX_THREADS); t > threads; t--)
    if (t->state == IDLE || (t->state == FREE && !(thread && thread->state == IDLE))) thread = t;
  if (!thread) return -EAGAIN;
  thread->stack_top = top, thread->stack_limit = limit, thread->pointer = pointer, thread->argument = argument;
  thread->blocked_signals = this_thread()->blocked_signals;
  bool is_new = thread->state == FREE;
  thread->lives = is_new ? 1 : thread->lives + 1;
  __atomic_store_n(&thread->state, RUNNING, __ATOMIC_SEQ_CST);
  __builtin_wasm_memory_atomic_notify((int *)&thread->state, 1);
  if (is_new && thread_spawn(thread) < 0) return thread->state = FREE, -EAGAIN;
  thread_count = MAX(thread_count, thread - threads + 1);
  return 0;
}

int pnacl_service_thread_exit(address clear_word) {
  static int never;
  struct thread *self = this_thread();
  int *word = clear_word % 4 ? NULL : reach(clear_word, sizeof *word, PROT_WRITE);
  take_lock();
  bool retires = self == threads || self->lives == MOST_LIVES;
  self->inbox = 0, self->blocked_signals = -1, self->state = retires ? FREE : IDLE;
  if (word) __atomic_store_n(word, 0, __ATOMIC_SEQ_CST), wake_all(word);
  drop_lock(NULL);
  while (retires) __builtin_wasm_memory_atomic_wait32(&never, 0, -1);
  while (__atomic_load_n(&self->state, __ATOMIC_SEQ_CST) == IDLE) __builtin_wasm_memory_atomic_wait32((int *)&self->state, IDLE, -1);
  start_thread(0, self);
  return 0;
}
