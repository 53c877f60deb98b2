/* A PIN lock whose defences against glitches survive -O2. docs/annotations.md walks through it. */
#include <pnacl.h>
#include <stdio.h>
#include <string.h>

#define DIGITS 4

enum verdict { DENIED = 0x55, GRANTED = 0xaa, TAMPERED = 0xff };

static PNACL_ANNOT("\\invariant 0 <= tries_left <= 3;") int tries_left = 3;

PNACL_ANNOT("\\requires tries_left > 0;"
            "\\ensures \\result == GRANTED && \\forall k; 0 <= k < DIGITS: typed[k] == pin[k];"
            "\\ensures \\result == DENIED && \\exists k; 0 <= k < DIGITS: typed[k] != pin[k];"
            "\\ensures \\result != GRANTED ==> tries_left == \\old(tries_left) - 1;")
static enum verdict verify(const char *typed, const char *pin) {
  int i, wrong = 0;
  tries_left--;
compare:
  PNACL_ANNOT("\\ensures \\count() == DIGITS;")
  for (i = 0; i < DIGITS; i++) wrong |= typed[i] ^ pin[i];
recheck:
  PNACL_ANNOT("\\ensures \\sensitive();")
  if (i != DIGITS) return TAMPERED; /* an optimizer would prove this dead */
  if (wrong) return DENIED;
  tries_left = 3;
  return GRANTED;
}

int main(int argc, char **argv) {
  char pin[DIGITS] = {'2', '7', '1', '8'};
  for (int n = 1; n < argc && tries_left > 0; n++)
    printf("%s: %s\n", argv[n], strlen(argv[n]) == DIGITS && verify(argv[n], pin) == GRANTED ? "open" : "shut");
wipe:
  PNACL_ANNOT("\\ensures \\forall k; 0 <= k < DIGITS: pin[k] == 0;")
  memset(pin, 0, sizeof pin);
  return 0;
}
