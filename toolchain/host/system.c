/* Small helpers over libc.h. */

#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_SEQ_CST)
#define PEEK(place) __atomic_load_n(&(place), __ATOMIC_RELAXED)
#define STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_SEQ_CST)
#define ADD(place, value) __atomic_add_fetch(&(place), value, __ATOMIC_SEQ_CST)
#define SWAP_IF(place, old, new) __sync_bool_compare_and_swap(&(place), old, new)
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define OUT_OF_LINE __attribute__((noinline))

static void unlock(pthread_mutex_t **mutex) { pthread_mutex_unlock(*mutex); }

/* Holds a mutex to the end of the block. */
#define LOCK(mutex) pthread_mutex_t *locked __attribute__((cleanup(unlock))) = (pthread_mutex_lock(mutex), mutex)

/* Zeroed memory if the file is -1. */
static void *map(int file, size_t offset, size_t size) {
  long flags = file < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED;
  long start = syscall(NR_mmap, 0L, size, (long)(PROT_READ | PROT_WRITE), flags, (long)file, IS_64_BIT ? offset : offset / 4096);
  return start == -1 ? NULL : (void *)start;
}

static size_t page_size(void) { return getauxval(AT_PAGESZ); }

static uint64_t now_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (uint64_t)now.seconds * 1000 + now.nanoseconds / 1000000;
}

/* Sleeps while the word has that value: for so long at most, unless that is 0. */
static void wait_on(uint32_t *word, uint32_t value, uint32_t ms) {
  struct timespec time = {ms / 1000, ms % 1000 * 1000000L};
  syscall(NR_futex, word, (long)FUTEX_WAIT, (long)value, ms ? &time : NULL);
}

static void wake(uint32_t *word) { syscall(NR_futex, word, (long)FUTEX_WAKE, (long)INT32_MAX); }

static void back_off(unsigned *microseconds) {
  *microseconds = MIN(2 * *microseconds + 10, 10000);
  usleep(*microseconds);
}

#define SIGNAL_BIT(signal) (1u << ((signal) - 1))

static sigset_t block_all_signals(void) {
  sigset_t all, old;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &old);
  return old;
}

/* The thread takes none of the signals that are meant for the host's own. Returns 0 or an errno. */
static int start_thread(pthread_t *thread, size_t stack, void *(*run)(void *), void *argument) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack);
  sigset_t old = block_all_signals();
  int error = pthread_create(thread, &attributes, run, argument);
  pthread_sigmask(SIG_SETMASK, &old, NULL);
  pthread_attr_destroy(&attributes);
  return error;
}

/* glibc takes a thread's thread-locals from its stack, so even a helper's is not small. */
enum { HELPER_STACK = 1 << 20, WORKER_STACK = 8 << 20 };

/* A write whose SIGPIPE or SIGXFSZ cannot end the host. Returns a count or -errno. */
static ptrdiff_t write_quietly(int descriptor, const void *data, size_t size) {
  sigset_t quiet = {{SIGNAL_BIT(SIGPIPE) | SIGNAL_BIT(SIGXFSZ)}}, old;
  pthread_sigmask(SIG_BLOCK, &quiet, &old);
  ptrdiff_t count = write(descriptor, data, size);
  if (count < 0) count = -errno;
  if (count != (ptrdiff_t)size) syscall(NR_rt_sigtimedwait, &quiet, NULL, &(struct timespec){0}, 8L);
  pthread_sigmask(SIG_SETMASK, &old, NULL);
  return count;
}
