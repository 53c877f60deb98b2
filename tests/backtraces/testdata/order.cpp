// A second unit, with a table of lines of its own.
static int checked(int n) {
  if (n == 13) __builtin_trap();
  return n;
}

__attribute__((noinline)) bool before(int a, int b) { return checked(a) < checked(b); }
