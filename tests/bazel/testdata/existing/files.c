// Takes steps such as read=PATH, and fails if one fails. A step that starts with ! must fail.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int print(const char *path) {
  FILE *file = fopen(path, "r");
  for (int c; file && (c = getc(file)) != EOF;) putchar(c);
  return file != NULL;
}

static int works(const char *step) {
  const char *path = strchr(step, '=') + 1;
  char other[4096];
  switch (*step) {
  case 'r': return print(path);
  case 's': return snprintf(other, sizeof other, "%s.other", path), print(other); // a sibling, which no argument names
  case 'l': return symlink("/etc/passwd", path) == 0;
  }
  FILE *file = fopen(path, "w");
  return file && fputs("written\n", file) >= 0 && fclose(file) == 0;
}

int main(int argc, char **argv) {
  if (getenv("GREETING")) puts(getenv("GREETING"));
  for (int i = 1; i < argc; i++) {
    int must_fail = *argv[i] == '!';
    if (works(argv[i] + must_fail) == must_fail) return perror(argv[i]), 1;
  }
}
