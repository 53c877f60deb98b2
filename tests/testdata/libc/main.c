/* Runs the suites that the arguments name. */
#include "check.h"

static struct {
  const char *name;
  void (*run)(void);
} suites[64];
static int count;

void add_suite(const char *name, void (*run)(void)) {
  suites[count].name = name;
  suites[count++].run = run;
}

int main(int argc, char **argv) {
  for (int i = 1; i < argc; i++) {
    int found = 0;
    while (found < count && strcmp(suites[found].name, argv[i])) found++;
    CHECK(found < count);
    suites[found].run();
    printf("%s ok\n", argv[i]);
    fflush(stdout);
  }
}
