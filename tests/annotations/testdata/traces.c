/* Two ways in which an optimizer exposes a secret: it deletes a wipe, and it reorders a change of mask. */
#include <pnacl.h>
#include <string.h>

#ifdef ANNOTATED
#define SENSITIVE PNACL_ANNOT("\\ensures \\sensitive();")
#else
#define SENSITIVE
#endif

static void write_key(unsigned char *key) { memset(key, 0xa5, 64); }
static const volatile unsigned char *volatile where_the_key_was;
static int read_key(const unsigned char *key) { return *(where_the_key_was = key); }
static void (*volatile fetch_key)(unsigned char *) = write_key;
static int (*volatile use_key)(const unsigned char *) = read_key;

__attribute__((noinline)) int session(void) {
  unsigned char key[64];
  fetch_key(key);
  int r = use_key(key);
wipe:
  SENSITIVE __builtin_memset(key, 0, sizeof key);
  return r;
}

/* The new mask must go on before the old one comes off. */
__attribute__((noinline)) unsigned remask(unsigned masked, const unsigned *fresh, unsigned old) {
change:
  SENSITIVE {
    unsigned t = masked ^ *fresh;
    return t ^ old;
  }
}

/* The status is the number of the key's bytes that are left. The secret under the masks is 0x5ec2e7. */
int main(void) {
  static volatile unsigned masked = 0x5ec2e7 ^ 0x13579b, old = 0x13579b, fresh = 0x2468ac;
  static unsigned (*volatile change_mask)(unsigned, const unsigned *, unsigned) = remask;
  if (change_mask(masked, &(unsigned){fresh}, old) != (0x5ec2e7 ^ 0x2468ac) || session() != 0xa5) return 100;
  int left = 0;
  for (int i = 0; i < 64; i++) left += where_the_key_was[i] == 0xa5;
  return left;
}
