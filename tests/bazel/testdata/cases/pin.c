#include <pnacl.h>

static int tries = 3;

static void check(PNACL_ANNOT("\\invariant \\secret()") int pin) {
  if (pin != 1234) tries--;
}

int main(int argc, char **argv) {
  check(argc);
  return tries;
}
