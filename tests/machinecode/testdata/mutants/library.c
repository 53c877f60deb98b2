/* A little of each kind of code, all of which one call runs. The mutants are mostly of the functions named m_*. */
#include <stdarg.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

#define APART __attribute__((noinline)) static

typedef int four __attribute__((vector_size(16), aligned(4)));
struct pair { int64_t a; double b; };

static int numbers[24];
static _Atomic int counter;
static _Thread_local int local;

APART int m_switch(int kind, int x) {
  switch (kind) {
  case 0: return x + numbers[x & 7];
  case 1: return numbers[3] = x * 3;
  case 2: return x / (kind + numbers[1] + 1);
  case 3: return x << (numbers[2] & 7);
  case 4: return local += x;
  case 5: return counter++;
  default: return ~x;
  }
}

APART int m_recurse(int depth, int *last) {
  int own[3] = {depth, *last, 0};
  return depth ? own[m_recurse(depth - 1, own + 1) & 1] + 1 : *last;
}

APART int64_t m_many(int a, int b, int c, int d, int e, int f, int g, int64_t h, int i, int j, int k) { return (a + b * c - d + (e ^ f) + g + h) / (i + j + k); }

APART int m_variadic(int count, ...) {
  va_list list;
  int sum = 0;
  va_start(list, count);
  while (count--) sum += va_arg(list, int);
  va_end(list);
  return sum;
}

APART struct pair m_floats(int64_t n, float scale) { return (struct pair){n * scale, __builtin_sqrt(n * 1.5 * n)}; }

APART int m_bytes(int size) {
  volatile char *text = __builtin_alloca(size);
  for (int i = 0; i < size; i++) text[i] = "sandbox"[i % 7];
  memcpy(numbers + 12, (char *)text, 12);
  *(four *)(numbers + 16) += *(four *)(numbers + 11);
  int expected = 0;
  __atomic_compare_exchange_n(numbers + 20, &expected, size, 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
  return *(short *)(numbers + 13) + expected;
}

APART int m_twice(int x) { return m_switch(x & 1, 2 * x); }
APART int m_write(int x) { return write(1, numbers, x & 3); }
static int (*volatile steps[])(int) = {m_twice, m_write, m_bytes};

int m_all(int x) {
  int sum = m_recurse(x, &x) + m_variadic(3, x, 2, 3);
  for (int kind = 0; kind < x + 2; kind++) sum += m_switch(kind, sum);
  for (int i = 0; i < 3; i++) sum += steps[i](x + 11);
  struct pair p = m_floats(m_many(x, sum, x + 1, x + 2, sum + 1, x + 3, x + 4, (int64_t)sum << 33, x, 2 * x, 3 * x), x);
  return p.a + (int64_t)p.b;
}
