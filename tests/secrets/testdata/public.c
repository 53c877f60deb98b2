/* Public work beside one secret. The argument picks the work. */
#include <stdio.h>
#include <stdlib.h>

#include "harness.h"

enum { COUNT = 4096, ROUNDS = 100 };
static uint8_t pixels[COUNT], others[COUNT];
static int numbers[COUNT];
static volatile int rounds = ROUNDS;

__attribute__((noinline)) static void blend(uint8_t *restrict to, const uint8_t *restrict from, int n) {
  for (int i = 0; i < n; i++)
    if (from[i] > to[i]) to[i] = from[i];
    else to[i] -= 3;
}

static int order(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

/* It serves both the key and public data. */
__attribute__((noinline)) static uint32_t checksum(const uint8_t *bytes, int n) {
  uint32_t sum = 0;
  for (int i = 0; i < n; i++) sum = (sum ^ bytes[i]) % (1000 + bytes[i]) * 77;
  return sum;
}

int main(int argc, char **argv) {
  static SECRET uint8_t key[16];
  static char text[64];
  if (argc != 2 || read(0, key, sizeof key) != sizeof key) return 1;
  uint32_t tag = word(key) * word(key + 4), sum = 0;
#ifdef SHARED
  tag += checksum(key, 1 + argc);
#endif
  for (int i = 0; i < COUNT; i++) pixels[i] = i * 7, others[i] = i * 13 >> 2, numbers[i] = i * 7919 % 10007;
  for (int round = 0; round < rounds; round++) {
    if (!strcmp(argv[1], "function")) blend(pixels, others, COUNT - argc);
    if (!strcmp(argv[1], "loop"))
      for (int i = 0; i < COUNT; i++) sum += others[i] += pixels[i];
    if (!strcmp(argv[1], "libc")) {
      qsort(numbers + 40 * round, 40, sizeof *numbers, order);
      sum += snprintf(text, sizeof text, "%d %g", numbers[round], round / 7.0);
    }
    if (!strcmp(argv[1], "shared")) sum += checksum(pixels, 1000 + argc);
  }
  sum += pixels[9] + numbers[99];
  return write(1, &tag, 4) != 4 || write(1, &sum, 4) != 4;
}
