/* Strings and locks. */

#include "text.c"

static int compare(const char *a, const char *b) {
  while (*a && *a == *b) a++, b++;
  return (unsigned char)*a - (unsigned char)*b;
}

static word round_up(word n, word unit) { return (n + unit - 1) & -unit; }

enum { UNLOCKED, LOCKED, CONTENDED };

static void lock(mutex *m) {
  int expected = UNLOCKED;
  if (__atomic_compare_exchange_n(m, &expected, LOCKED, false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED)) return;
  while (__atomic_exchange_n(m, CONTENDED, __ATOMIC_ACQUIRE) != UNLOCKED)
    blocking_sys(futex, m, FUTEX_WAIT_PRIVATE, CONTENDED);
}

static void unlock(mutex *m) {
  if (__atomic_exchange_n(m, UNLOCKED, __ATOMIC_RELEASE) == CONTENDED) sys(futex, m, FUTEX_WAKE_PRIVATE, 1);
}

static void unlock_held(mutex **m) { unlock(*m); }

/* Holds a mutex to the end of the block. */
#define HOLD(m) __attribute__((cleanup(unlock_held))) mutex *held_ = (lock(m), (m))
