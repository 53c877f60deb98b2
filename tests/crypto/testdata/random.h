/* What the random programs are made of. */
#include <pnacl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define APART __attribute__((noinline)) static
#define PROBE(x) if ((x) & 1) sink = __LINE__;

struct context { unsigned char first[16]; unsigned fill, number, words[4]; unsigned char second[16]; struct context *link; };
struct plain { int number; unsigned char bytes[16]; int more[2], last; };

static unsigned char key[32], input[64];
static volatile int sink;
static unsigned unknown; /* at most 16, which the analysis cannot see */
static struct context g;

static void start(void) {
  read(0, key, sizeof key), read(0, input, sizeof input);
  pnacl_secret(key, sizeof key);
  sink = input[0] % 17, unknown = sink;
}

APART struct context *fresh(void) {
  struct context *made = calloc(1, sizeof *made);
  made->link = &g;
  return made;
}

#define VARIABLES                                                                                  \
  struct context a = {.link = &g}, b = a, many[4] = {a, a, a, a}, *h = fresh();                    \
  struct plain p = {0}, *q = calloc(1, sizeof *q);                                                 \
  unsigned char raw[32] = {0}, *block = calloc(1, 16);                                             \
  unsigned x = 0;                                                                                  \
  g = a;

APART struct context *pick(struct context *a, struct context *b, int which) { return which & 1 ? a : b; }

APART unsigned sum(const unsigned char *bytes, unsigned n) { return n ? bytes[n - 1] + sum(bytes, n - 1) : 0; }

APART void put(struct context *c, unsigned char byte) {
  c->first[c->fill++] = byte;
  if (c->fill == 16) c->words[0] += c->first[3], c->fill = 0;
}

APART void walk(unsigned char *to, const unsigned char *from, unsigned n) {
  for (const unsigned char *end = from + n; from != end;) *to++ = *from++;
}

APART void mix(unsigned char *to, const unsigned char *from, unsigned n) {
  while (n--) to[n] ^= from[n];
}

static void (*actions[])(unsigned char *, const unsigned char *, unsigned) = {walk, mix};

APART void deep(unsigned char *to, unsigned char byte, unsigned n) {
  unsigned char kept[2] = {0, byte};
  if (n > 1) deep(to + 1, byte, n - 1), mix(kept, kept + 1, 1);
  if (n) *to = kept[0];
}
