#include <stdlib.h>

int main(int argc, char **argv) {
  volatile char *bytes = calloc(2, 1);
  if (*argv[1] == 's') bytes[0] = 1 << argc * 20;
  else bytes[0] = bytes[argc];
  free((char *)bytes);
}
