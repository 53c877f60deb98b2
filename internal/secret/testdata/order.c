/* Memory is followed in the order in which the program runs, and each chain of calls has its own. */
#include <ctgrind.h>
#include <valgrind/memcheck.h>
#include "use.h"

static unsigned char key[32];
static volatile unsigned length;

APART static void overwritten(void) {
  unsigned char buffer[32];
  memcpy(buffer, key, 32);
  for (int i = 0; i < 31; i++) ((volatile unsigned char *)buffer)[i] = source;
  USE(buffer[source & 15]);
  USE(buffer[source & 31]); // leak
  if (source) buffer[31] = 0;
  USE(buffer[source & 31]); // leak
}

APART static void marked(void) {
  unsigned char bytes[16];
  FILL(bytes);
  USE(bytes[4]);
  ct_poison(bytes + 4, 8);
  USE(bytes[3]);
  USE(bytes[4]); // leak
  USE(bytes[12]);
  VALGRIND_MAKE_MEM_DEFINED(bytes, 8);
  USE(bytes[7]);
  USE(bytes[8]); // leak
  pnacl_public(bytes + 8, length & 7);
  USE(bytes[8]); // leak
  static const unsigned char constant[2] = {1, 2};
  VALGRIND_MAKE_MEM_UNDEFINED(constant, 2);
  USE(constant[source & 1] & 2); // leak
}

APART static unsigned char *inner(void) { return malloc(8); }
#define WRAP(name, callee) APART static unsigned char *name(void) { unsigned char *p = callee(); sink++; return p; }
WRAP(second, inner) WRAP(third, second) WRAP(fourth, third) WRAP(outer, fourth)

APART static void blocks(void) {
  unsigned char *hidden = outer(), *shown = outer();
  read(0, shown, 8), memcpy(hidden, key, 8);
  USE(shown[source & 7]);
  USE(hidden[source & 7]); // leak
}

struct hash { unsigned state[2]; unsigned char block[16]; unsigned fill; };
struct table { unsigned char before[8], entries[256]; };

APART static void update(struct hash *h, const unsigned char *bytes, unsigned n) {
  memcpy(h->block + h->fill, bytes, n);
  h->fill += n;
}

APART static void fields(void) {
  struct hash *h = calloc(1, sizeof *h), whole = {0};
  update(h, key, length), update(h, key, length);
  USE(h->fill);
  USE(h->state[1]);
  USE(h->block[15]); // leak
  memcpy(&whole, key, length);
  USE(whole.fill); // leak
  struct table t = {0};
  t.entries[128 + (signed char)source] = key[0];
  USE(t.entries[0]); // leak
}

APART PNACL_ANNOT("\\ensures \\exempt(\"a test of exemptions\");") static int known(int x) {
  USE(x);
  return x;
}

int main(void) {
  FILL(key);
  pnacl_secret(key, sizeof key);
  overwritten(), marked(), blocks(), fields();
  USE(known(key[0])); // leak
}
