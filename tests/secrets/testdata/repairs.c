/* Code that leaks through its addresses, its divisions and the length of its loops. */
#pragma clang diagnostic ignored "-Wunused-parameter"
#include <assert.h>
#include <stdlib.h>

#include "harness.h"

#ifdef __pnacl__
#include <pnacl.h>
#else
#define pnacl_loop_bound(n)
#endif

#define APART __attribute__((noinline)) static

#define FOUR(F, n) F(n), F(n + 1), F(n + 2), F(n + 3)
#define SIXTEEN(F, n) FOUR(F, n), FOUR(F, n + 4), FOUR(F, n + 8), FOUR(F, n + 12)
#define SIXTY_FOUR(F, n) SIXTEEN(F, n), SIXTEEN(F, n + 16), SIXTEEN(F, n + 32), SIXTEEN(F, n + 48)
#define EVERY_BYTE(F) SIXTY_FOUR(F, 0), SIXTY_FOUR(F, 64), SIXTY_FOUR(F, 128), SIXTY_FOUR(F, 192)
#define NOISE(n) (((n) + 1ull) * ((n) + 77) * 0x9e3779b97f4a7c15u)
#define BYTE(n) (uint8_t)(NOISE(n) >> 41)
#define WORD(n) (uint32_t)(NOISE(n) >> 23)
#define SPREAD(n) (BYTE(n) * 0x01000101u ^ BYTE(n) << 17)

static const uint8_t bytes[256] = {EVERY_BYTE(BYTE)};
static const uint32_t words[256] = {EVERY_BYTE(WORD)}, spread[256] = {EVERY_BYTE(SPREAD)};
static const uint64_t longs[64] = {SIXTY_FOUR(NOISE, 0)};
static const uint32_t large[1024] = {EVERY_BYTE(WORD), EVERY_BYTE(SPREAD), EVERY_BYTE(BYTE), EVERY_BYTE(WORD)};

APART uint32_t digest(const void *memory, size_t size) {
  uint32_t sum = 0;
  for (size_t i = 0; i < size; i++) sum = sum * 33 + ((const uint8_t *)memory)[i];
  return sum;
}

APART uint32_t entry_of(const uint8_t *table, uint32_t i) { return table[i]; }

CASE(constant_tables) {
  static const struct { uint8_t a, b, c; } triples[] = {{1, 2, 3}, {40, 50, 60}, {7, 88, 9}, {0, 1, 255}, {3, 3, 4}};
  static const char *const names[] = {"nought", "one", "two", "three"};
  out[0] = bytes[s[0]], out[1] = words[s[1]], out[2] = spread[s[2]];
  out[3] = longs[s[3] % 64] >> 19, out[4] = large[word(s + 4) % 1024];
  out[5] = triples[s[8] % 5].b, out[6] = names[s[9] % 4][2];
  out[7] = word(bytes + s[10] % 200), out[8] = bytes[128 + (int8_t)s[11]];
  out[9] = entry_of(bytes + known[1], s[12] % 100);
  return s[13] >= 32 && s[13] < 96 ? (uint32_t)longs[s[13] - 32] : 0;
}

/* The state of RC4, which is swapped about by the key. */
CASE(shuffle) {
  uint8_t state[64];
  for (int i = 0; i < 64; i++) state[i] = i;
  for (unsigned i = 0, j = 0; i < 8u + known[1]; i++) {
    j = (j + state[i] + s[i]) % 64;
    uint8_t was = state[i];
    state[i] = state[j], state[j] = was;
  }
  return digest(state, sizeof state);
}

CASE(widths) {
  static struct __attribute__((packed)) { uint8_t a; uint16_t b; uint32_t c; uint64_t d; } packed[5];
  static uint16_t shorts[37];
  static uint64_t wide[9];
  static double real[4] = {1.5, -2, 1e100, 0};
  packed[s[0] % 5].a = s[1], packed[s[2] % 5].b = word(s + 3), packed[s[4] % 5].c = word(s + 5);
  packed[s[6] % 5].d = (uint64_t)word(s + 7) * word(s + 11);
  shorts[s[15] % 37] = word(s + 16), wide[s[17] % 9] = packed[s[18] % 5].d + 1;
  out[0] = packed[s[19] % 5].b, out[1] = packed[s[20] % 5].c, out[2] = shorts[s[21] % 37], out[3] = wide[s[22] % 9] >> 9;
  real[s[23] % 4] = real[s[24] % 4];
  return digest(packed, sizeof packed) + digest(shorts, sizeof shorts) + digest(wide, sizeof wide) + digest(real, sizeof real);
}

/* A column of a table, as in a windowed exponentiation. */
CASE(rows) {
  uint32_t table[8][6];
  for (int i = 0; i < 48; i++) table[i / 6][i % 6] = words[i + known[1]];
  for (int column = 0; column < known[4]; column++) out[column] = table[s[0] % 8][column]++;
  return table[s[1] % 8][known[2]] + digest(table, sizeof table);
}

APART void bump(uint32_t *counts, uint32_t i) { counts[i]++; }
APART void bump_here(uint32_t *count) { *count += 3; }

/* Only the objects say how far these indices go. */
CASE(objects) {
  uint32_t here[7] = {0}, there[20] = {0}, *fixed = calloc(6, 4), *sized = calloc(known[3], 4), *other = calloc(3, 4);
  volatile uint32_t i = s[0] % 6, j = s[1] % 3;
  uint32_t *volatile all[] = {here + 1, there + 9, fixed, sized, other, out + 4};
  bump(here, i), bump(there + 2, i + j), bump(fixed, i), bump(sized, i);
  bump_here(all[s[2] % 6] + j);
  uint32_t sum = digest(here, sizeof here) + 3 * digest(there, sizeof there) + 5 * digest(fixed, 24) + 7 * digest(sized, 28) + digest(other, 12);
  free(fixed), free(sized), free(other);
  return sum;
}

/* On the side that is not taken the index is wild, and the table is missing. */
CASE(index_under_a_branch) {
  static uint32_t spare[256];
  uint32_t *volatile missing = known[6] ? spare : 0;
  if (word(s) < WORDS) out[word(s)] = 99;
  if (s[4] & 1) out[s[5] % 8] += out[8 + s[6] % 8];
  if (s[63] == known[7]) missing[s[7]] = missing[s[8]];
  return 0;
}

CASE(copies) {
  uint8_t buffer[24] = {0};
  memcpy(buffer, s + 8, s[0] % 20);
  memset(buffer + s[1] % 16, s[2], s[3] % 8);
  memmove(buffer + s[4] % 4, buffer + s[5] % 4, 5 + known[1]);
  memcpy(out, words + s[6] % 8 * 5, 20);
  return digest(buffer, sizeof buffer);
}

APART uint32_t negate(uint32_t *out, uint32_t x) { return out[0] = -x; }
APART uint32_t invert(uint32_t *out, uint32_t x) { return out[1] = ~x; }
APART uint32_t triple(uint32_t *out, uint32_t x) { return out[2] = 3 * x; }

CASE(callee_and_lane) {
  static uint32_t (*const steps[])(uint32_t *, uint32_t) = {negate, invert, triple};
  uint32_t __attribute__((vector_size(16))) lanes = {word(s), word(s + 4), word(s + 8), 5};
  lanes[s[12] % 4] = 77;
  lanes /= lanes >> 7 | 1;
  return steps[s[13] % 3](out, lanes[s[14] % 4]);
}

CASE(divisions) {
  uint64_t x = (uint64_t)word(s) << 32 | word(s + 4), y = (x * 0x9e3779b97f4a7c15u >> s[8] % 64) | 2;
  uint32_t a = word(s + 12), b = word(s + 16) >> s[20] % 32 | 2;
  out[0] = a / b, out[1] = a % b, out[2] = (int32_t)(a | 1) / (int32_t)b, out[3] = (int32_t)(a | 1) % -(int32_t)(b >> 1);
  out[4] = x / y, out[5] = x % y >> 7, out[6] = (int64_t)(x | 1) / (int64_t)y, out[7] = (int64_t)(x | 1) % (int64_t)y;
  out[8] = a / known[3], out[9] = (int32_t)a % -known[7], out[10] = x % (0xfffffffb00000000u + known[1]), out[11] = (int64_t)x / known[0];
  out[12] = 1000 / (s[21] | 1), out[13] = a / (0xffffff00u + known[7]);
  if (s[22] & 3) out[14] = s[23] / (s[22] & 3);
  return 0;
}

APART uint32_t length_of(const uint32_t *digits, int n) {
  while (n > 0 && digits[n - 1] == 0) n--;
  return n;
}

APART uint32_t sum_of(const uint32_t *digits, volatile uint32_t *n) {
  uint32_t sum = 0;
  for (uint32_t i = 0; i < *n; i++) sum = sum * 7 + digits[i];
  return sum;
}

CASE(counted_loops) {
  uint32_t x = 1, digits[6];
  for (int i = 0; i < s[0] % 20; i++) x = x * 5 + i;
  for (int i = s[1] % 8; i > 0; i--) x ^= x << 3;
  for (int i = s[2] % 4; i < known[4]; i++) x = x * x + i;
  for (uint32_t n = word(s + 4) % known[3]; n--;) x = x * 11 >> 1;
  for (int i = 0; i < 6; i++) digits[i] = s[8 + i] & 0x81;
  volatile uint32_t used = length_of(digits, 6);
  out[0] = sum_of(digits, &used);
  char text[12] = {0};
  for (int i = 0; i < 11; i++) text[i] = s[16 + i] & 7;
  for (const volatile char *p = text; *p; p++) x = x * 3 + *p;
  return x;
}

CASE(shrinking_loops) {
  uint32_t power = 1, base = 3 + known[0];
  for (uint32_t e = word(s); e; e >>= 1, base = base * base % 65521)
    if (e & 1) power = power * base % 65521;
  for (uint32_t n = word(s + 4); n; n /= 10) out[0] += n % 10;
  for (uint32_t n = word(s + 8); n; n &= n - 1) out[1] = out[1] * 3 + n;
  for (uint32_t bit = 1u << 31, n = word(s + 12) | 1; !(n & bit); bit >>= 1) out[2] = out[2] * 3 + 1;
  uint32_t a = word(s + 16), b = s[20];
  while (b) {
    uint32_t rest = a % b;
    a = b, b = rest;
  }
  return power + a;
}

APART uint32_t steps_to_one(uint32_t n) {
  uint32_t steps = 0;
  for (; n != 1; steps++) n = n & 1 ? 3 * n + 1 : n / 2;
  return steps;
}

CASE(annotated_loops) {
  {
    pnacl_loop_bound(19);
    out[0] = steps_to_one(1 + s[0] % 10);
  }
  pnacl_loop_bound(known[3]);
  uint32_t low = 0, high = 64;
  while (low < high) {
    uint32_t middle = (low + high) / 2;
    if (middle * middle < word(s + 4) % 4000) low = middle + 1;
    else high = middle;
  }
  return low;
}

CASE(assertions) {
  assert(s[63] != known[7]);
  if (s[0] & 1) assert(known[1] > 0);
  if (s[63] == known[7] + 1) abort();
  return 0;
}

__attribute__((noinline)) static void keep(uint32_t *to, const uint8_t *from) { *to = *from; }

/* Both sides run, so each sees what the other has stored, though in the source it is public there. */
CASE(other_side) {
  if (s[0] & 1) keep(out, s + 1);
  else if (out[0] & 1) keep(out + 1, known);
  if (s[2] & 1) {
    if (out[2] & 1) keep(out + 3, known);
  } else {
    keep(out + 2, s + 3);
  }
  if (s[6] & 1 && known[0] & 1) keep(out + 5, s + 7);
  else if (out[5] & 1) keep(out + 6, known);
  for (unsigned i = 0; i < known[3]; i++) {
    if (out[7] & 1) keep(out + 8, known);
    if (s[8 + i] & 1) {
      keep(out + 7, s + 20);
      break;
    }
  }
  if (s[4] & 1) return keep(out + 4, s + 5), 1;
  return out[out[4] % 16];
}

#define ALL(X)                                                                                              \
  X(constant_tables) X(shuffle) X(widths) X(rows) X(objects) X(index_under_a_branch) X(copies)              \
  X(callee_and_lane) X(divisions) X(counted_loops) X(shrinking_loops) X(annotated_loops) X(assertions)   \
  X(other_side)

MAIN(ALL)
