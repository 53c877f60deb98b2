/* Accesses at every offset, none of which claims more alignment than it has. It prints a hash of the results. */
#define _GNU_SOURCE
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define APART __attribute__((noinline))
typedef int32_t lanes __attribute__((vector_size(16), aligned(1)));
struct __attribute__((packed)) packed { char c; uint16_t h; uint32_t w; uint64_t q; float f; double d; lanes v; int bits : 19; };
struct words { uint32_t w[7]; };

static _Alignas(16) char a[512], b[512];
static uint64_t hash;

APART static void change(struct packed *p) { p->h++, p->w++, p->q++, p->f = p->w, p->d = p->q, p->v ^= 5, p->bits ^= 9; }
APART static void copy_fixed(char *to, const char *from) { memcpy(to, from, 8), memmove(to + 8, from, 31), memset(to + 40, 7, 24); }
APART static void copy_words(struct words *to, const struct words *from) { *to = *from; }
APART static void neighbours(uint32_t *p) { p[0] = 0, p[1] = 0; }
APART static uint32_t from_bytes(const uint8_t *p) { return p[0] | p[1] << 8 | p[2] << 16 | (uint32_t)p[3] << 24; }
APART static void vectorized(uint16_t *p, int n) { while (n--) *p++ += 3; }
static int by_bytes(const void *x, const void *y) { return memcmp(x, y, 11); }
static int sign(int x) { return (x > 0) - (x < 0); }

static void note(uint64_t x) { hash = (hash ^ x) * 1099511628211u; }

/* Hashes both buffers, and fills them anew. */
static void refill(int size) {
  for (int i = 0; i < size; i++) note(a[i] << 8 & 0xff00 | b[i] & 0xff), a[i] = i % 251 + 1, b[i] = i % 13 + 1;
}

int main(void) {
  static const int sizes[] = {0, 3, 7, 15, 31, 33, 40, 47, 64, 65, 130};
  for (int i = 0; i < 9; i++) {
    change((struct packed *)(a + i)), copy_fixed(b + i, a + 2 * i), note(from_bytes((uint8_t *)a + i));
    copy_words((struct words *)(a + 100 + 4 * i), (struct words *)(b + 4)), neighbours((uint32_t *)a + i);
    vectorized((uint16_t *)a + i, 50 + i), qsort(a + i, 9, 11 + i, by_bytes), refill(sizeof a);
    for (int j = 0; j < 9; j++)
      for (size_t k = 0; k < sizeof sizes / sizeof *sizes; k++) {
        int n = sizes[k];
        memcpy(b + i, a + j, n), note(memcmp(b + i, a + j, n));
        a[j + n] = b[i + n] = 0, note(strcmp(b + i, a + j)), note(strlen(a + j)), note(!strchr(b + i, 30)), note(!memchr(a + j, 40, n));
        b[i + n * j / 9] ^= 0x40, note(sign(memcmp(b + i, a + j, n))), note(sign(strncmp(b + i, a + j, n))), note(sign(strcmp(b + i, a + j)));
        memmove(a + i, a + j, n), memset(b + i, j, n), refill(160);
      }
  }
  printf("%llx\n", (unsigned long long)hash);
}
