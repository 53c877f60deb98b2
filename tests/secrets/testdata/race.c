/* One thread makes decoy stores, of each width and alignment, to places that the other counts in. */
#include <pnacl.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define APART __attribute__((noinline))

PNACL_ANNOT("\\invariant \\secret()") int key;
_Atomic int rounds, stop;

struct __attribute__((packed, aligned(8))) counters {
  uint32_t word;
  uint8_t byte;
  uint64_t wide;
  uint16_t half;
  uint32_t odd, cleared;
  double real;
  uint8_t spare;
};

APART static void overwrite(struct counters *c, size_t size) {
  if (key) {
    c->word = 0x01020304, c->byte = 5, c->wide = 0x060708090a0b0c0d, c->half = 0x0e0f, c->odd = 0x10111213, c->real = 0.5;
    memset(&c->cleared, 0x14, size);
  }
}

APART static void count(volatile struct counters *c) { c->word++, c->byte++, c->wide++, c->half++, c->odd++, c->cleared++; }

static size_t size;
static struct counters *volatile shared;

static void *decoys(void *nothing) {
  for (; !stop; rounds++) overwrite(shared, size);
  return nothing;
}

static void show(const struct counters *c) {
  const struct counters *p = pnacl_declassify(c);
  printf("%x %x %llx %x %x %x %d %x\n", p->word, p->byte, (unsigned long long)p->wide, p->half, p->odd, p->cleared, p->real == 0.5, p->spare);
}

int main(int argc, char **argv) {
  (void)argv;
  struct counters c = {.spare = 0x77};
  pthread_t thread;
  key = argc > 1, size = 3 + argc, shared = &c;
  pthread_create(&thread, 0, decoys, 0);
  /* It goes on until the two have often taken turns, also on one busy core. */
  uint32_t n = 0;
  for (int turns = 0, seen = 0; turns < 40 || n < 100000; n++) {
    int now = rounds;
    turns += now != seen, seen = now;
    count(&c);
  }
  stop = 1;
  pthread_join(thread, 0);
  c.word -= n, c.byte -= n, c.wide -= n, c.half -= n, c.odd -= n, c.cleared -= n;
  show(&c);
  key = argc;
  overwrite(&c, size);
  show(&c);
}
