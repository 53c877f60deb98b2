/* Straight code on secrets, at each width. A code generator may build any of it from branches. */
#pragma clang diagnostic ignored "-Wunused-parameter"
#include "harness.h"

#define OVERFLOW(op, T, x, y) ({ T r; _Bool o = __builtin_##op##_overflow((T)x, (T)y, &r); (U)r + o; })
#define BITS (sizeof(U) * 8)

/* Each operation is of x and y, which have the unsigned type U. S is the signed one. */
#define ANY_WIDTH(X, n)                                                                                   \
  X(n, add, x + y) X(n, subtract, x - y) X(n, negate, -x) X(n, increment, x + 1) X(n, decrement, x - 1)   \
  X(n, multiply, x * y) X(n, scale, x * 19) X(n, carry, x + y + ((U)(x + y) < x)) X(n, borrow, x - y - (x < y)) \
  X(n, add_overflow, OVERFLOW(add, U, x, y)) X(n, signed_add_overflow, OVERFLOW(add, S, x, y))            \
  X(n, sub_overflow, OVERFLOW(sub, U, x, y)) X(n, signed_sub_overflow, OVERFLOW(sub, S, x, y))            \
  X(n, wraps, x + 1 + ((U)(x + 1) == 0)) X(n, equal, x == y) X(n, less, (S)x <= (S)y) X(n, small, x < 100) \
  X(n, least, x < y ? x : y) X(n, magnitude, (S)x < 0 ? -x : x) X(n, distance, x < y ? y - x : x - y)     \
  X(n, sign_mask, (U)((S)x >> (BITS - 1)) & y) X(n, bit_mask, -(x & 1) & y) X(n, times_bit, (x >> (BITS - 1)) * y) \
  X(n, order, (x > y) - (x < y)) X(n, left, x << (y & 7)) X(n, right, (S)x >> ((unsigned)y % BITS))       \
  X(n, rotate, x << ((unsigned)y % BITS) | x >> (-(unsigned)y % BITS)) \
  X(n, leading, __builtin_clzg(x, (int)BITS)) X(n, trailing, __builtin_ctzg(x, (int)BITS))                \
  X(n, count, __builtin_popcountg(x)) X(n, one_bit, __builtin_popcountg(x) == 1)

#define UP_TO_64(X, n)                                                                                    \
  ANY_WIDTH(X, n)                                                                                         \
  X(n, mul_overflow, OVERFLOW(mul, U, x, y)) X(n, signed_mul_overflow, OVERFLOW(mul, S, x, y))            \
  X(n, saturate, __builtin_elementwise_add_sat(x, y) ^ __builtin_elementwise_sub_sat((S)x, (S)y))         \
  X(n, high, (u128)x * y >> BITS) X(n, signed_high, (s128)(S)x * (S)y >> BITS)                            \
  X(n, tenth, x / 10) X(n, seventh, (S)x / -7) X(n, residue, x % 101) X(n, signed_residue, (S)x % 3)      \
  X(n, divides, x % 7 == 0) X(n, huge_divisor, x / (U)-5) X(n, huge_modulus, x % (U)-59)                  \
  X(n, average, (x & y) + ((x ^ y) >> 1)) X(n, halve, (S)x / 8) X(n, reduce, (uint64_t)x * y % 0xfffffffb)

#define ALL(X) UP_TO_64(X, 8) UP_TO_64(X, 32) UP_TO_64(X, 64) ANY_WIDTH(X, 128) ANY_WIDTH(X, 256)

#define TYPES(n) typedef uint##n##_t u##n; typedef int##n##_t s##n;
TYPES(8) TYPES(32) TYPES(64)
typedef unsigned __int128 u128;
typedef __int128 s128;
typedef unsigned _BitInt(256) u256;
typedef _BitInt(256) s256;

#define DEFINE(n, name, expression)                                                                       \
  __attribute__((noinline)) static void straight_##name##_##n(SECRET const uint8_t *s, uint32_t *out) {   \
    typedef u##n U;                                                                                       \
    __attribute__((unused)) typedef s##n S;                                                               \
    U x, y;                                                                                               \
    memcpy(&x, s, sizeof x), memcpy(&y, s + 32, sizeof y);                                                \
    U result = expression;                                                                                \
    memcpy(out, &result, sizeof result);                                                                  \
  }
ALL(DEFINE)

#define CALL(n, name, expression) straight_##name##_##n(secret, *next++);
#define COUNT(n, name, expression) +1

int main(void) {
  static uint8_t secret[64];
  static uint32_t out[ALL(COUNT)][WORDS + 1];
  uint32_t (*next)[WORDS + 1] = out;
  if (read(0, secret, 64) != 64) return 1;
  ALL(CALL)
  return write(1, out, sizeof out) != sizeof out;
}
