#include <unistd.h>
void greet(void) {
  if (write(1, "hello from a cc_library\n", 24) < 0) _exit(1);
}
