// Turns lines of a name and a number into the rows of a C array.
#include <stdio.h>

int main(int argc, char **argv) {
  if (argc != 3) return fputs("usage: tabulate INPUT OUTPUT\n", stderr), 2;
  if (!freopen(argv[1], "r", stdin)) return perror(argv[1]), 1;
  if (!freopen(argv[2], "w", stdout)) return perror(argv[2]), 1;
  char name[32];
  for (long size; scanf("%31s %ld", name, &size) == 2;) printf("{\"%s\", %ld},\n", name, size);
  return fclose(stdout) != 0;
}
