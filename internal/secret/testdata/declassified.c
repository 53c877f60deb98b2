/* A declassified pointer does not cover what is stored afterwards. */
#include "use.h"

SECRET unsigned char key[16];
unsigned char a[16], b[16], c[16], d[16], e[16], f[16], g[16], h[16], *published;

APART static void encipher(unsigned char *to) {
  for (int i = 0; i < source; i++) to[i] ^= key[i];
}

APART static unsigned char *reveal(unsigned char *p) { return pnacl_declassify(p); }

APART static void reuse(unsigned char *p) {
  encipher(p);
  USE(p[source]); // leak
}

APART static void show(void) {
  USE(published[source]); // leak
}

int main(void) {
  FILL(key);
  unsigned char *through = pnacl_declassify(&a[0]);
  memcpy(through, key, 16);
  USE(through[source]); // leak
  USE(pnacl_declassify(through)[source]);

  unsigned char *behind = pnacl_declassify(&b[0]);
  memcpy(b, key, 16);
  USE(behind[source]); // leak

  unsigned char *called = reveal(c);
  encipher(c);
  USE(called[source]); // leak

  reuse(pnacl_declassify(&d[0]));

  published = pnacl_declassify(&e[0]);
  encipher(e);
  show();

  while (source) {
    encipher(f);
    unsigned char *fresh = pnacl_declassify(&f[0]);
    USE(fresh[source]);
  }

  encipher(g);
  unsigned char *done = pnacl_declassify(&g[0]);
  USE(done[source]);
  encipher(g);

  unsigned char *stale = pnacl_declassify(&h[0]);
  while (source) {
    USE(stale[source]); // leak
    encipher(h);
  }
}
