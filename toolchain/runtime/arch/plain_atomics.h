/* Atomic operations for an ISA with one thread, where plain ones do. The orderings, which come last, are ignored. */

#define UPDATE(name, size, type, value)                                                            \
  ROUTINE(type, __atomic_##name##_##size, (volatile type *at, type x)) {                           \
    type old = *at;                                                                                \
    *at = value;                                                                                   \
    return old;                                                                                    \
  }

#define ATOMICS(size, type)                                                                        \
  ROUTINE(type, __atomic_load_##size, (volatile type *at)) { return *at; }                         \
  ROUTINE(void, __atomic_store_##size, (volatile type *at, type x)) { *at = x; }                   \
  ROUTINE(bool, __atomic_compare_exchange_##size, (volatile type *at, type *expected, type x)) {   \
    type old = *at;                                                                                \
    word same = old == *expected;                                                                  \
    __asm__("" : "+r"(same)); /* the values may be secret, so this must not branch */              \
    *at = old ^ ((old ^ x) & -(type)same);                                                         \
    *expected = old;                                                                               \
    return same;                                                                                   \
  }                                                                                                \
  UPDATE(exchange, size, type, x)                                                                  \
  UPDATE(fetch_add, size, type, old + x)                                                           \
  UPDATE(fetch_sub, size, type, old - x)                                                           \
  UPDATE(fetch_and, size, type, old & x)                                                           \
  UPDATE(fetch_or, size, type, old | x)                                                            \
  UPDATE(fetch_xor, size, type, old ^ x)                                                           \
  UPDATE(fetch_nand, size, type, ~(old & x))

ATOMICS(1, uint8_t)
ATOMICS(2, uint16_t)
ATOMICS(4, uint32_t)
ATOMICS(8, uint64_t)
