/* Futexes. One in a shared mapping works between processes. */

static int service_futex_wait(address at, int expected, address timeout) {
  struct pnacl_time time;
  TRY(check_futex(at, PROT_READ));
  if (timeout) TRY(copy_time(&time, timeout));
  return blocking_sys(futex, native(at), FUTEX_WAIT | futex_scope(at), expected, timeout ? &time : NULL);
}

static int service_futex_wake(address at, int count) {
  TRY(check_futex(at, PROT_READ));
  return sys(futex, native(at), FUTEX_WAKE | futex_scope(at), count);
}

/* The kernel cannot move waiters from one scope to the other, so those wake early. */
static int service_futex_requeue(address at, int wake, int move, address to) {
  TRY(check_futex(at, PROT_READ));
  TRY(check_futex(to, PROT_READ));
  if (futex_scope(at) != futex_scope(to)) return service_futex_wake(at, INT32_MAX);
  return sys(futex, native(at), FUTEX_REQUEUE | futex_scope(at), wake, move, native(to));
}

/* The kernel's own list of robust locks would have it follow the program's pointers, and qemu has none.
 * Trying a lock of ours in the owner's name tells whether that thread still exists. */
static int service_futex_recover(address at) {
  enum { OWNER = 0x3fffffff, OWNER_DIED = 0x40000000 };
  TRY(check_futex(at, PROT_WRITE));
  int *lock = native(at), seen = __atomic_load_n(lock, __ATOMIC_SEQ_CST), owner = seen & OWNER;
  if (futex_scope(at) == FUTEX_PRIVATE || !owner || owner >= KERNEL_THREAD_IDS) return 0;
  if (sys(futex, &owner, FUTEX_TRYLOCK_PI | FUTEX_PRIVATE) != -ESRCH) return 0;
  return __atomic_compare_exchange_n(lock, &seen, (seen & ~OWNER) | OWNER_DIED, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
}

/* Tells the program that a thread has left its stack. */
static void announce_exit(address clear_word) {
  if (clear_word && check_futex(clear_word, PROT_WRITE) == 0) {
    __atomic_store_n((int *)native(clear_word), 0, __ATOMIC_SEQ_CST);
    sys(futex, native(clear_word), FUTEX_WAKE | futex_scope(clear_word), INT32_MAX);
  }
}
