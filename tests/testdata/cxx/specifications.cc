// Dynamic exception specifications, which C++17 removed.
#include <cstdio>
#include <exception>

static void throws(int value) throw(char, int) { throw value; }
static void replaced() throw(char) { throws(1); }
static void substituted() throw(std::bad_exception) { throws(2); }

void old_specifications() {
  std::set_unexpected([] { throw 'u'; });
  try { throws(3); } catch (int i) { printf("allowed %d\n", i); }
  try { replaced(); } catch (char c) { printf("replaced by %c\n", c); }
  try { substituted(); } catch (const std::bad_exception &) { puts("bad_exception"); }
}
