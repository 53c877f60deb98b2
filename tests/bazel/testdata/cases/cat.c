#include <stdio.h>

int main(int argc, char **argv) {
  for (int i = 1; i < argc; i++) {
    FILE *file = fopen(argv[i], "r");
    if (!file) return perror(argv[i]), 3;
    for (int c; (c = getc(file)) != EOF;) putchar(c);
  }
}
