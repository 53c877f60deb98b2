#include <stdlib.h>

int main(int argc, char **argv) {
  char *bytes = malloc(4);
  return bytes[3 + argc];
}
