/* Two ways in which an optimizer exposes a secret: it deletes a wipe, and it reorders a change of mask. */
#include <pnacl.h>
#include <string.h>

#ifdef ANNOTATED
#define SENSITIVE PNACL_ANNOT("\\ensures \\sensitive();")
#define SENSITIVE_VARIABLE PNACL_ANNOT("\\invariant \\sensitive();")
#else
#define SENSITIVE
#define SENSITIVE_VARIABLE
#endif

static void write_key(unsigned char *key) { memset(key, 0xa5, 64); }
static const volatile unsigned char *volatile where_the_key_was;
static int read_key(const unsigned char *key) { return *(where_the_key_was = key); }
static void (*volatile fetch_key)(unsigned char *) = write_key;
static int (*volatile use_key)(const unsigned char *) = read_key;

struct context { unsigned char *key; };
static void clear(unsigned char *key) { memset(key, 0, 64); }
static void close_context(struct context *c) { clear(c->key); }

#define SESSION(name, on_function, on_variable, ...)    \
  on_function __attribute__((noinline)) int name(void) { \
    on_variable unsigned char key[64];                   \
    fetch_key(key);                                      \
    int r = use_key(key);                                \
    __VA_ARGS__;                                         \
    return r;                                            \
  }
SESSION(statement, , , wipe: SENSITIVE __builtin_memset(key, 0, sizeof key))
SESSION(statement_with_helper, , , wipe: SENSITIVE clear(key))
SESSION(statement_with_context, , , struct context c = {key}; wipe: SENSITIVE close_context(&c))
SESSION(function, SENSITIVE, , clear(key))
SESSION(variable, , SENSITIVE_VARIABLE, memset(key, 0, sizeof key))
SESSION(variable_with_helper, , SENSITIVE_VARIABLE, clear(key))
SESSION(variable_with_pointer, , SENSITIVE_VARIABLE, for (unsigned char *p = key; p < key + 64; p++) *p = 0)
static int (*const volatile sessions[])(void) = {
    statement, statement_with_helper, statement_with_context, function, variable, variable_with_helper, variable_with_pointer,
};

/* The new mask must go on before the old one comes off. */
__attribute__((noinline)) unsigned remask(unsigned masked, const unsigned *fresh, unsigned old) {
change:
  SENSITIVE {
    unsigned t = masked ^ *fresh;
    return t ^ old;
  }
}

/* The status has a bit for each session that leaves a byte of its key. The secret under the masks is 0x5ec2e7. */
int main(void) {
  static volatile unsigned masked = 0x5ec2e7 ^ 0x13579b, old = 0x13579b, fresh = 0x2468ac;
  static unsigned (*volatile change_mask)(unsigned, const unsigned *, unsigned) = remask;
  if (change_mask(masked, &(unsigned){fresh}, old) != (0x5ec2e7 ^ 0x2468ac)) return 128;
  int left = 0;
  for (unsigned s = 0; s < sizeof sessions / sizeof *sessions; s++) {
    if (sessions[s]() != 0xa5) return 128;
    for (int i = 0; i < 64; i++) left |= (where_the_key_was[i] == 0xa5) << s;
  }
  return left;
}
