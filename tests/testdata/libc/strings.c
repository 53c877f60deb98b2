/* The routines that the port replaces, against byte-by-byte definitions. Built with -fno-builtin. */
#include "check.h"

#include <math.h>
#include <sys/mman.h>

enum { ROOM = 384 };

static int sign(int x) { return (x > 0) - (x < 0); }

static void copies(size_t size, size_t from, size_t to) {
  unsigned char got[ROOM], want[ROOM], source[ROOM];
  for (size_t i = 0; i < ROOM; i++) got[i] = want[i] = source[i] = i * 7 + size;
  for (size_t i = 0; i < size; i++) want[to + i] = source[from + i];
  CHECK(memmove(got + to, got + from, size) == got + to);
  for (size_t i = 0; i < ROOM; i++) CHECK(got[i] == want[i]);
  CHECK(memset(got + to, 0x1a5, size) == got + to);
  for (size_t i = 0; i < ROOM; i++) CHECK(got[i] == (i - to < size ? 0xa5 : want[i]));
  CHECK(memcpy(got + to, source + from, size) == got + to);
  for (size_t i = 0; i < ROOM; i++) CHECK(got[i] == want[i]);
  explicit_bzero(got + to, size);
  for (size_t i = 0; i < ROOM; i++) CHECK(got[i] == (i - to < size ? 0 : want[i]));
}

/* The strings end at or near a protected page, so a read too far traps. */
static void searches(char *a, char *b, size_t length, uint64_t *random) {
  for (size_t i = 0; i < length; i++) a[i] = b[i] = "\x01\x7f\x80\xfe"[next_random(random) % 4];
  a[-1] = b[-1] = a[length] = b[length] = 0;
  CHECK(strlen(a) == length && strchr(a, 0) == a + length && !strchr(a, 'x') && !memchr(a, 'x', length + 1));
  CHECK(memchr(a, 0, length + 1) == a + length && !memchr(a, 0, length) && strnlen(a, SIZE_MAX) == length);
  CHECK(!strcmp(a, b) && !strncmp(a, b, SIZE_MAX) && !memcmp(a, b, length + 1));
  if (!length) return;
  size_t at = next_random(random) % length;
  int order = sign((unsigned char)a[at] - 'x');
  b[at] = 'x';
  if (at + 1 < length) b[at + 1] = order > 0 ? '\xff' : 0;
  CHECK(strchr(b, 'x') == b + at && memchr(b, 256 + 'x', length) == b + at && !memchr(b, 'x', at));
  CHECK(sign(strcmp(a, b)) == order && sign(strcmp(b, a)) == -order && sign(memcmp(a, b, length)) == order);
  CHECK(!strncmp(a, b, at) && !memcmp(a, b, at) && sign(strncmp(a, b, at + 1)) == order && bcmp(a, b, at + 1));
  CHECK(stpcpy(b, a) == b + length && !strcmp(a, b));
}

SUITE(strings) {
  uint64_t random = 1;
  for (size_t size = 0; size < 280; size++)
    for (int i = 0; i < 8; i++) copies(size, next_random(&random) % (i < 4 ? 20 : 100), next_random(&random) % (i < 4 ? 20 : 100));
  size_t page = getpagesize();
  char *area = mmap(0, 4 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(!mprotect(area + page, page, PROT_NONE) && !mprotect(area + 3 * page, page, PROT_NONE));
  for (size_t length = 0; length < 100; length++)
    for (size_t gap = 0; gap < 80; gap++)
      searches(area + page - length - 1 - gap % 40, area + 3 * page - length - 1 - gap / 2, length, &random);
  CHECK(!munmap(area, 4 * page));
}

static int same(double a, double b) { return isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b); }

SUITE(rounding) {
  static const double cases[][5] = {
      /* x, floor, ceil, trunc, rint */
      {0, 0, 0, 0, 0},
      {0x1p-149, 0, 1, 0, 0},
      {0.5, 0, 1, 0, 0},
      {0x1.fffffep-1, 0, 1, 0, 1},
      {1.5, 1, 2, 1, 2},
      {2.5, 2, 3, 2, 2},
      {3, 3, 3, 3, 3},
      {0x1p23 - 0.5, 0x1p23 - 1, 0x1p23, 0x1p23 - 1, 0x1p23},
      {0x1p23 + 1, 0x1p23 + 1, 0x1p23 + 1, 0x1p23 + 1, 0x1p23 + 1},
      {0x1p52 - 0.5, 0x1p52 - 1, 0x1p52, 0x1p52 - 1, 0x1p52},
      {0x1p52 + 1, 0x1p52 + 1, 0x1p52 + 1, 0x1p52 + 1, 0x1p52 + 1},
      {INFINITY, INFINITY, INFINITY, INFINITY, INFINITY},
      {NAN, NAN, NAN, NAN, NAN},
  };
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    const volatile double *c = cases[i];
    double x = c[0];
    CHECK(same(floor(x), c[1]) && same(ceil(x), c[2]) && same(trunc(x), c[3]) && same(rint(x), c[4]));
    CHECK(same(ceil(-x), -c[1]) && same(floor(-x), -c[2]) && same(trunc(-x), -c[3]) && same(rint(-x), -c[4]));
    if ((float)x != x) continue;
    CHECK(same(floorf(x), c[1]) && same(ceilf(x), c[2]) && same(truncf(x), c[3]) && same(rintf(x), c[4]));
    CHECK(same(ceilf(-x), -c[1]) && same(floorf(-x), -c[2]) && same(truncf(-x), -c[3]) && same(rintf(-x), -c[4]));
  }
  CHECK(sqrt(2.25) == 1.5 && sqrtf(6.25f) == 2.5f && fabs(-2) == 2 && copysignf(2, -0.0f) == -2);
  CHECK(lrint(-2.5) == -2 && round(2.5) == 3 && nearbyint(3.5) == 4);
}

static int by_key(const void *a, const void *b) { return *(const unsigned char *)a - *(const unsigned char *)b; }

/* An element is a key and its first position, so the order of equal keys shows. */
void check_sort(unsigned char *elements, size_t count, size_t size) {
  uint64_t random = count;
  for (size_t i = 0; i < count; i++) {
    unsigned char *e = memset(elements + i * size, i, size);
    e[0] = next_random(&random) % 50;
    e[1] = i >> 8;
  }
  qsort(elements, count, size, by_key);
  for (size_t i = 1; i < count; i++) CHECK(memcmp(elements + (i - 1) * size, elements + i * size, size) < 0);
}

SUITE(sorting) {
  static unsigned char elements[3000 * 20];
  for (size_t count = 0; count <= 3000; count += count < 20 ? 1 : 1490)
    for (size_t size = 3; size <= 20; size += size < 8 ? 1 : 12) check_sort(elements, count, size);
}
