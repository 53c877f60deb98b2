#define a_barrier() __atomic_thread_fence(__ATOMIC_SEQ_CST)
#define a_spin() ((void)0)
#define a_crash() __builtin_trap()

#define a_cas(p, expected, value) __sync_val_compare_and_swap((volatile int *)(p), expected, value)
#define a_swap(p, value) __atomic_exchange_n((volatile int *)(p), value, __ATOMIC_SEQ_CST)
#define a_fetch_add(p, value) __atomic_fetch_add((volatile int *)(p), value, __ATOMIC_SEQ_CST)
#define a_fetch_and(p, value) __atomic_fetch_and((volatile int *)(p), value, __ATOMIC_SEQ_CST)
#define a_fetch_or(p, value) __atomic_fetch_or((volatile int *)(p), value, __ATOMIC_SEQ_CST)
/* musl follows a store with plain loads that must not overtake it. */
#define a_store(p, value) (__atomic_store_n((volatile int *)(p), value, __ATOMIC_RELEASE), a_barrier())

#define a_clz_32(x) __builtin_clz(x)
#define a_clz_64(x) __builtin_clzll(x)
#define a_ctz_32(x) __builtin_ctz(x)
#define a_ctz_64(x) __builtin_ctzll(x)
