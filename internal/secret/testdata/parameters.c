/* What a call stores of a secret parameter stays secret. Its result is public. */
#include "use.h"

struct cipher { int rounds; unsigned char key[16]; unsigned schedule[44]; int length; };
struct pair { int a, b; };
int global, calls;
const unsigned char *kept;

static void copy(struct cipher *c, SECRET const unsigned char *key, int length) {
  memcpy(c->key, key, length);
  c->length = length;
}

APART static void stir(unsigned *words, const unsigned char *key) {
  for (int i = 0; i < source; i++) words[i] = key[i & 15] * 3;
}

static void expand(struct cipher *c, SECRET const unsigned char *key) {
  stir(c->schedule, key);
  for (int i = 4; i < source; i++) c->schedule[i] ^= c->schedule[i - 4];
  c->rounds = c->length = source;
}

static int remember(SECRET int pin) {
  calls++;
  global = pin + 1;
  return global;
}

static int *duplicate(SECRET int pin) {
  int *block = malloc(sizeof *block);
  *block = pin;
  return block;
}

static void keep(SECRET const unsigned char *key) { kept = key; }
static const unsigned char *skip(SECRET const unsigned char *key) { return key + 1; }
static struct pair halves(SECRET int pin) { return (struct pair){pin >> 16, pin & 0xffff}; }
static void unpack(SECRET struct pair p, int *to) { *to = p.b; }

APART static int sum(const unsigned char *bytes) {
  unsigned char room[16];
  memcpy(room, bytes, sizeof room);
  return room[source];
}

static int digest(SECRET const unsigned char *key) { return sum(key); }

static void check(const struct cipher *c, SECRET int tag) {
  USE(c->key[0]); // leak
}

int main(void) {
  unsigned char k[16], l[16];
  struct cipher c, d;
  FILL(k), FILL(l);
  copy(&c, k, source);
  USE(c.key[3]); // leak
  USE(c.length);
  check(&c, source);
  expand(&d, k);
  USE(d.schedule[source]); // leak
  USE(d.rounds);
  USE(d.length);
  USE(k[0]);
  USE(remember(source));
  USE(global); // leak
  USE(calls);
  USE(*duplicate(source)); // leak
  keep(l);
  USE(kept[0]); // leak
  USE(*skip(k));
  struct pair p = halves(source);
  USE(p.b);
  int unpacked;
  unpack(p, &unpacked);
  USE(unpacked); // leak
  USE(p.b);
  USE(digest(k));
  USE(sum(k));
}
