#include <pnacl.h>

PNACL_ANNOT("\\ensures \\result == 2 * x;") static int twice(int x) { return x; }

int main(void) { return !twice(1); }
