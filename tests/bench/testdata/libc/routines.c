/* Calls the routine that the argument names, many times. Built with -fno-builtin. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ROOM = 1 << 16, SLOTS = 4096 };

static char a[ROOM + 64], b[ROOM + 64];
static void *blocks[SLOTS];
static int keys[10000];
static uint32_t state, sum;

static uint32_t below(uint32_t limit) { return (uint64_t)(state = state * 1664525 + 1013904223) * limit >> 32; }
static int compare(const void *x, const void *y) { return *(const int *)x - *(const int *)y; }

static void replace(uint32_t largest) {
  void **slot = &blocks[below(SLOTS)];
  free(*slot);
  *(char *)(*slot = malloc(1 + below(largest))) = 1;
}

static void sort(void) {
  for (int i = 0; i < 10000; i++) keys[i] = below(1 << 30);
  qsort(keys, 10000, sizeof *keys, compare);
  sum += keys[77];
}

/* The last `length` bytes of a buffer, as a string. */
#define TAIL(buffer, length) (buffer + ROOM - (length))
#define ROUTINE(name, times, statement) \
  if (!strcmp(argv[1], name))           \
    for (int i = 0; i < times; i++) statement

int main(int argc, char **argv) {
  if (argc != 2) return 2;
  memset(a, 'x', ROOM);
  memset(b, 'x', ROOM);
  ROUTINE("malloc to 256 B", 10000000, replace(256));
  ROUTINE("malloc to 32 KiB", 1000000, replace(32768));
  ROUTINE("memcpy to 64 B", 10000000, memcpy(a + i % 16, b, below(64)));
  ROUTINE("memcpy to 64 KiB", 100000, memcpy(a + i % 16, b, below(ROOM)));
  ROUTINE("memset to 4 KiB", 2000000, memset(a + i % 16, i, below(4096)));
  ROUTINE("memcmp to 64 B", 10000000, sum += !memcmp(a + i % 16, b, below(64)));
  ROUTINE("strlen to 32 B", 10000000, sum += strlen(TAIL(a, below(32))));
  ROUTINE("strlen to 4 KiB", 1000000, sum += strlen(TAIL(a, below(4096))));
  ROUTINE("strcmp to 32 B", 10000000, sum += strcmp(b + i % 1024, TAIL(a, below(32))) > 0);
  ROUTINE("memchr to 4 KiB", 1000000, sum += !memchr(a, '\n', below(4096)));
  ROUTINE("qsort", 150, sort());
  printf("%u %u\n", sum, state);
  return !state;
}
