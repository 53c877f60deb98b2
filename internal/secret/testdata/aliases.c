/* What a secret pointer leads to is secret by any other pointer. */
#include <sys/mman.h>
#include "use.h"

struct context { int before; unsigned char key[16], nonce[12]; int after; };
struct handle { SECRET const unsigned char *key; };
SECRET const unsigned char *global;

APART static void twice(SECRET const unsigned char *key, const unsigned char *same) {
  USE(same[5]); // leak
}

APART static void beside(SECRET const unsigned char *key, const struct context *c) {
  USE(c->before);
  USE(c->after);
  USE(c->nonce[source]);
  USE(c->key[2]); // leak
}

APART static void scalar(SECRET const int *key, const struct context *c) { USE(c->after); }

struct context everywhere;

int main(int argc, char **argv) {
  unsigned char a[16], b[16], c[16], d[16], tail[16], known[4] = {argc}, apart[16];
  FILL(a), FILL(b), FILL(c), FILL(d), FILL(tail), FILL(apart);
  SECRET unsigned char *local = a;
  USE(a[7]); // leak
  global = b;
  USE(b[7]); // leak
  struct handle h = {c};
  USE(c[7]); // leak
  twice(d, d);
  USE(d[5]);
  SECRET unsigned char *half = tail + 8;
  USE(tail[7]);
  USE(tail[8]); // leak
  SECRET unsigned char *forwarded = known;
  USE(known[0]); // leak
  USE(apart[0]);

  struct context x, y;
  FILL(x), FILL(y), FILL(everywhere);
  beside(x.key, &x);
  scalar(&x.before, &x);
  SECRET unsigned char *part = y.key;
  USE(y.key[15]); // leak
  USE(y.nonce[0]);
  USE(y.after);
  beside(everywhere.key, &everywhere);

  unsigned char *block = malloc(16), *other = malloc(16);
  read(0, block, 16), read(0, other, 16);
  SECRET unsigned char *heap = block;
  USE(block[3]); // leak
  USE(other[3]);

  unsigned char *page = mmap(0, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  read(0, page, 16);
  SECRET unsigned char *mapped = page;
  USE(page[3]); // leak
  SECRET const char *password = argc > 1 ? argv[1] : "";
  USE(argv[0][0]);
  USE(strlen(source ? "" : argv[0]));
}
