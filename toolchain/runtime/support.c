/* Strings, locks and last words. */

static size_t length_of(const char *text) {
  size_t length = 0;
  while (text[length]) length++;
  return length;
}

/* What follows the prefix in text, or null if text starts otherwise. */
static const char *after(const char *text, const char *prefix) {
  while (*prefix)
    if (*text++ != *prefix++) return NULL;
  return text;
}

static int compare(const char *a, const char *b) {
  while (*a && *a == *b) a++, b++;
  return (unsigned char)*a - (unsigned char)*b;
}

static word round_up(word n, word unit) { return (n + unit - 1) & -unit; }

typedef int mutex;
enum { UNLOCKED, LOCKED, CONTENDED };

static void lock(mutex *m) {
  int expected = UNLOCKED;
  if (__atomic_compare_exchange_n(m, &expected, LOCKED, false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED)) return;
  while (__atomic_exchange_n(m, CONTENDED, __ATOMIC_ACQUIRE) != UNLOCKED)
    sys(futex, m, FUTEX_WAIT_PRIVATE, CONTENDED);
}

static void unlock(mutex *m) {
  if (__atomic_exchange_n(m, UNLOCKED, __ATOMIC_RELEASE) == CONTENDED) sys(futex, m, FUTEX_WAKE_PRIVATE, 1);
}

static void unlock_held(mutex **m) { unlock(*m); }

/* Holds a mutex to the end of the block. */
#define HOLD(m) __attribute__((cleanup(unlock_held))) mutex *held_ = (lock(m), (m))

/* A word outside the sandbox, at a known address, that only a broken sandbox lets a program change. */
#define CANARY 0x7972616e61634e50
volatile uint64_t pnacl_canary = CANARY;

static _Noreturn void leave(int status) {
  static const char complaint[] = "pnacl: error: the runtime's own memory was overwritten\n";
  if (pnacl_canary != CANARY) {
    sys(write, 2, complaint, sizeof complaint - 1);
    status = STATUS_RUNTIME;
  }
  for (;;) sys(exit_group, status);
}

/* Prints the strings as one line, and ends the process. Of several threads, the first speaks. */
#define STOP(status, ...) stop(status, (const char *[]){"pnacl: ", __VA_ARGS__, "\n", NULL})
#define REFUSE(...) STOP(STATUS_RUNTIME, "error: ", __VA_ARGS__)

static _Noreturn void stop(int status, const char **texts) {
  static int speaking;
  struct iovec parts[12];
  size_t count = 0;
  for (; texts[count] && count < COUNT(parts); count++)
    parts[count] = (struct iovec){(void *)texts[count], length_of(texts[count])};
  /* The wait has an end, since the speaker may be this very thread, interrupted or stuck on a full pipe. */
  if (__atomic_exchange_n(&speaking, 1, __ATOMIC_RELAXED))
    sys(clock_nanosleep, 1, 0, &(struct pnacl_time){.seconds = 2});
  else
    sys(writev, 2, parts, count);
  leave(status);
}
