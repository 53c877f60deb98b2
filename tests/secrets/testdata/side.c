#include "harness.h"

#define TWICE(code) code code

__attribute__((noinline)) static void fill(uint32_t *out, uint32_t x, int count) {
  for (int i = 0; i < count; i++) out[i] += x;
}

CASE(side) {
  uint32_t x = word(s + 4);
  if (s[0] & 1) {
    TWICE(TWICE(TWICE(TWICE(TWICE(TWICE(TWICE(TWICE(x = (x * x + 1) ^ (x >> 3) ^ (x << 9);))))))))
    for (int round = 0; round < known[1]; round++) fill(out + round, x, known[3]);
  }
  return x;
}

#define ALL(X) X(side)
MAIN(ALL)
