#include "check.h"

const char *root;
unsigned long long canary;

static struct {
  const char *name;
  void (*run)(void);
} cases[256];
static int case_count, failures;

void add_case(const char *name, void (*run)(void)) {
  cases[case_count].name = name;
  cases[case_count++].run = run;
}

void expect(long long got, long long want, const char *text, const char *file, int line) {
  if (got == want) return;
  fprintf(stderr, "%s:%d: %s gave %lld, want %lld\n", file, line, text, got, want);
  failures++;
}

char *in_root(const char *path) {
  char *whole;
  return asprintf(&whole, "%s/%s", root, path) < 0 ? NULL : whole;
}

void put(const char *path, const char *text) {
  FILE *file = fopen(path, "w");
  HOLDS(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

const char *get(const char *path) {
  static _Thread_local char text[64];
  int fd = open(path, O_RDONLY);
  ssize_t length = read(fd, text, sizeof text - 1);
  close(fd);
  text[length < 0 ? 0 : length] = 0;
  return text;
}

int main(int argc, char **argv) {
  if (argc < 4) return 2;
  root = argv[2];
  canary = strtoull(argv[3], NULL, 0);
  for (int i = 0; i < case_count; i++) {
    if (strcmp(cases[i].name, argv[1])) continue;
    cases[i].run();
    puts("ok");
    return failures != 0;
  }
  return 2;
}
