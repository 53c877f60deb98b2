#include <stdio.h>

int main(void) {
  puts("Hello from the sandbox");
  return 0;
}
