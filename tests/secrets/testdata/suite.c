#pragma clang diagnostic ignored "-Wunused-parameter"
#include "harness.h"

CASE(triangle) {
  uint32_t x = word(s + 4);
  if (s[0] & 1) out[0] = x = x * 3 + 1;
  return x;
}

CASE(diamond) {
  uint32_t x = word(s + 4), y = word(s + 8);
  if (s[0] < s[1]) {
    out[0] = x + y;
    x ^= y << 3;
  } else {
    out[1] = x - y;
    y ^= x >> 5;
  }
  return x * y;
}

CASE(nested) {
  uint32_t x = word(s + 4);
  if (s[0] & 1) {
    if (s[1] & 1) out[0] += x;
    else if (known[0] & 1) out[1] ^= x;
    else out[2] = 7;
    x += 5;
  } else if (s[2] > 100) {
    out[3] = x * x;
  }
  return x;
}

CASE(branch_in_loop) {
  uint32_t sum = 0;
  for (int i = 0; i < 8 + known[1] % 8; i++)
    if (s[i] & 0x80) sum += out[i] = s[i + 16];
    else sum ^= i;
  return sum;
}

CASE(loop_in_branch) {
  uint32_t sum = 1;
  if (s[0] & 2)
    for (int i = 0; i < 8 + known[1] % 8; i++) out[i] = sum = sum * 31 + s[i];
  return sum;
}

CASE(choice) {
  uint32_t x = word(s + 4);
  switch (s[0] % 8) {
  case 0: return 17;
  case 1: out[0] = x; __attribute__((fallthrough));
  case 2: x *= 9; break;
  case 3: case 4: out[1] = ~x; break;
  case 5: return 4;
  default: x >>= 3;
  }
  return x + 1;
}

CASE(early_return) {
  if (s[0] < 64) return 1;
  out[0] = word(s + 4);
  for (int i = 0; i < 8 + known[1] % 8; i++) {
    if (s[i] % 16 == 0) return 100 + i;
    out[i] += s[i];
  }
  return 2;
}

__attribute__((noinline)) static uint32_t stir(uint32_t *out, uint32_t x, int rounds) {
  for (int i = 0; i < rounds; i++) out[i] = x = x * 33 + out[i];
  if (x & 4) out[WORDS - 1]++;
  return x;
}

CASE(call) {
  uint32_t x = stir(out, known[2], 2);
  if (s[0] & 4) x = stir(out + 0, word(s + 4), 2 + known[1] % 4);
  return x;
}

static uint32_t twice(uint32_t *out, uint32_t x) { return out[1] = 2 * x; }
static uint32_t square(uint32_t *out, uint32_t x) { return out[2] = x * x; }

CASE(call_by_pointer) {
  static uint32_t (*const volatile steps[])(uint32_t *, uint32_t) = {twice, square};
  return s[0] & 8 ? steps[known[3] & 1](out, word(s + 4)) : 0;
}

CASE(store) {
  for (int i = 0; i < WORDS; i++)
    if (s[i] > 127) out[i] = s[i + 16];
  if (s[32] & 1) ((uint8_t *)out)[5] = 9;
  else ((uint16_t *)out)[9] = 9;
  if (s[33] & 1) memcpy(out + 8, s, 5 + known[1] % 8);
  return 0;
}

/* The side that is not taken would trap: s[63] and known[7] are never equal, and known[6] is zero. */
CASE(side_that_traps) {
  static const uint32_t fixed = 5;
  uint32_t *volatile missing = 0, *volatile frozen = (uint32_t *)&fixed;
  if (s[63] == known[7]) *missing = *frozen = *missing + known[0] / known[6];
  if (s[1] & 1) out[0] = fixed / (known[6] + 1u);
  return 0;
}

CASE(modexp) {
  uint32_t base = 3 + known[0], power = 1, exponent = word(s);
  for (int bit = 0; bit < 16; bit++) {
    if (exponent >> bit & 1) power = power * base % 65521;
    base = base * base % 65521;
  }
  return power;
}

/* Each key that went down since the last scan is added to the PIN, until that is full. */
CASE(keypad) {
  uint32_t down = word(s) & ~word(s + 4), entered = 0, pin = 0;
  for (int key = 0; key < 8 + known[1] % 8; key++)
    if (down >> key & 1 && entered < 4) {
      pin = pin << 4 | key;
      out[0] = ++entered;
    }
  return pin;
}

CASE(pin_check) {
  for (int i = 0; i < 4; i++)
    if (s[i] % 2 != known[i] % 2) {
      out[0]--;
      return 0;
    }
  out[0] = 3;
  return 1;
}

CASE(search) {
  for (int row = 0; row < known[1]; row++)
    for (int column = 0; column < known[3]; column++)
      if (s[row * 8 + column] < 8) goto found;
  out[0] = 7;
found:;
  uint8_t wanted = known[2];
  if (s[32] % 4 == wanted) out[wanted]++; /* the optimizer may index by either side */
  return 0;
}

CASE(wide_numbers) {
  uint64_t x = (uint64_t)word(s) << 32 | word(s + 4), y = (uint64_t)word(s + 8) << 32 | word(s + 12);
  if (x < y) x += y >> (s[16] & 63);
  if ((int64_t)x >= (int64_t)y) y = x << (s[17] & 63);
  out[0] = x / 1000003 >> 20, out[1] = (int64_t)y % -7, out[2] = (int32_t)x / 10, out[3] = y / 0x8000000000000001u;
  out[4] = __builtin_clzll(x | 1) + __builtin_ctz(word(s + 20) | 1 << 20);
  out[5] = s[0] < s[1] ? s[0] : s[1];
  return x + y;
}

/* The textbook masked select (Simon, Chisnall, Anderson 2018). Fault: a branch, or a load from a secret-chosen address. */
__attribute__((noinline)) static unsigned choose(_Bool secret, unsigned a, unsigned b) {
  unsigned m = -(unsigned)secret;
  return (a & m) | (b & ~m);
}

CASE(mask_select) { return choose(s[0] & 1, word(s + 4), word(s + 8)); }

/* Bits of a secret message become 0 or 1665 through a mask ("clangover"). Fault: a branch on each bit. */
__attribute__((noinline)) static void expand(short *out, const unsigned char *secret, unsigned bytes) {
  for (unsigned byte = 0; byte < bytes; byte++)
    for (unsigned bit = 0; bit < 8; bit++) {
      short all = -(short)((secret[byte] >> bit) & 1);
      out[byte * 8 + bit] = all & 1665;
    }
}

CASE(bit_expand) {
  short expanded[32] = {0};
  expand(expanded, s, 1 + known[1] % 4);
  memcpy(out, expanded, sizeof expanded);
  return 0;
}

/* A secret is rounded by dividing by the public modulus. Fault: a variable-time divide (or divide helper). */
__attribute__((minsize)) CASE(round_bit) { return ((2u * (unsigned short)word(s) + 1664) / 3329) & 1; }

#define ALL(X)                                                                                              \
  X(triangle) X(diamond) X(nested) X(branch_in_loop) X(loop_in_branch) X(choice) X(early_return) X(call)    \
  X(call_by_pointer) X(store) X(side_that_traps) X(modexp) X(keypad) X(pin_check) X(wide_numbers)           \
  X(search) X(mask_select) X(bit_expand) X(round_bit)

MAIN(ALL)
