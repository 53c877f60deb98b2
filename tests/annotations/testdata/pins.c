/* Three PIN checks with a defence against a glitch in their loop, which an optimizer proves useless.
   -DANNOTATED keeps the defences by annotations, and -DVOLATILE by the usual trick. -DDIGITS fixes the length. */
#include <pnacl.h>
#include <stdlib.h>

#ifdef ANNOTATED
#define SENSITIVE_STATEMENT PNACL_ANNOT("\\ensures \\sensitive();")
#define SENSITIVE_VARIABLE PNACL_ANNOT("\\invariant \\sensitive();")
#else
#define SENSITIVE_STATEMENT
#define SENSITIVE_VARIABLE
#endif
#ifdef VOLATILE
#define COUNTER volatile int
#else
#define COUNTER int
#endif

#ifndef DIGITS
#define DIGITS length
#endif

#ifdef PROBED
/* A debugger stops here in each round. A loop that has missed its end is cut short. */
__attribute__((noinline)) void probe(void) {
  static volatile int rounds;
  if (++rounds > 20) exit(3);
}
#else
#define probe()
#endif

enum { DENIED = 0x55, GRANTED = 0xaa, TAMPERED = 0xff };

/* The counter must be where the loop should have left it. */
static int recheck(const char *typed, const char *pin, [[maybe_unused]] int length) {
  COUNTER i;
  int wrong = 0;
  for (i = 0; i < DIGITS; i++) {
    probe();
    wrong |= typed[i] ^ pin[i];
  }
  SENSITIVE_STATEMENT if (i < 0 || (DIGITS > 0 && i != DIGITS)) return TAMPERED;
  return wrong ? DENIED : GRANTED;
}

/* A second counter must keep up with the first. */
static int twin(const char *typed, const char *pin, [[maybe_unused]] int length) {
  COUNTER i;
  COUNTER again = 0;
  int wrong = 0;
  for (i = 0; i < DIGITS; i++, again++) {
    probe();
    wrong |= typed[i] ^ pin[i];
  }
  SENSITIVE_STATEMENT if (i != again) return TAMPERED;
  return wrong ? DENIED : GRANTED;
}

/* Each step counts itself, and each test knows how many have gone before. */
static int steps(const char *typed, const char *pin, [[maybe_unused]] int length) {
  SENSITIVE_VARIABLE COUNTER step = 0;
  int wrong = 0;
  step++;
  for (int i = 0; i < DIGITS; i++) {
    if (step++ != 1 + 2 * i) return TAMPERED;
    probe();
    if (step++ != 2 + 2 * i) return TAMPERED;
    wrong |= typed[i] ^ pin[i];
  }
  if (DIGITS > 0 && step != 1 + 2 * DIGITS) return TAMPERED;
  return wrong ? DENIED : GRANTED;
}

static int nothing(const char *typed, const char *pin, [[maybe_unused]] int length) { return (void)typed, (void)pin, GRANTED; }

/* Takes the number of a check, a PIN, the number of its digits, and how often to try it. Succeeds if it is granted. */
int main(int argc, char **argv) {
  static int (*volatile const checks[])(const char *, const char *, int) = {recheck, twin, steps, nothing};
  if (argc != 5) return 2;
  int verdict = 0, length = atoi(argv[3]), check = atoi(argv[1]);
  for (int tries = atoi(argv[4]); tries > 0; tries--) verdict = checks[check](argv[2], "271828", length);
  return verdict == GRANTED ? 0 : verdict;
}
