/* Short-lived trees beside a pool of blocks of mixed sizes that are replaced and grown at random. */
#include <stdlib.h>

#include "work.h"

struct tree {
  struct tree *left, *right;
};

static struct tree *grow(int depth) {
  struct tree *t = malloc(sizeof *t);
  t->left = depth ? grow(depth - 1) : NULL;
  t->right = depth ? grow(depth - 1) : NULL;
  return t;
}

static uint32_t fell(struct tree *t) {
  uint32_t nodes = t->left ? 1 + fell(t->left) + fell(t->right) : 1;
  free(t);
  return nodes;
}

uint32_t work(int scale) {
  enum { POOL = 8192 };
  static unsigned char *pool[POOL];
  uint32_t state = 1, sum = 0;
  for (int round = 0; round < scale; round++) {
    for (int depth = 4; depth <= 14; depth++) sum = mix(sum, fell(grow(depth)));
    for (int step = 0; step < 50000; step++) {
      uint32_t slot = next_random(&state) % POOL, draw = next_random(&state);
      size_t size = 1 + draw % (draw % 64 ? 256 : 16384);
      if (pool[slot]) sum = mix(sum, pool[slot][0]);
      if (draw % 8 == 1) {
        pool[slot] = realloc(pool[slot], size);
      } else {
        free(pool[slot]);
        pool[slot] = malloc(size);
      }
      pool[slot][size - 1] = pool[slot][0] = (unsigned char)draw;
    }
  }
  return sum;
}
