#include <pnacl.h>

PNACL_ANNOT("\\ensures \\result == 2 * x;") static int twice(int x) {
  return 2 * x;
}

int main(void) {
  return twice(2) != 4;
}
