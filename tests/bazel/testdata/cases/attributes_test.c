#include <parts.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cases/generated.h"

#if !defined(PORTABLE) || INHERITED != 1 || defined(PRIVATE)
#error select, defines or local_defines went wrong
#endif

#define CHECK(condition) ((condition) ? (void)0 : (puts("failed: " #condition), exit(1)))

int registrations;

int __real_right(void);
int __wrap_right(void) { return __real_right() * 10; }

static int holds(const char *path, const char *text) {
  char line[80];
  FILE *file = fopen(path, "r");
  return file && fgets(line, sizeof line, file) && strcmp(line, text) == 0;
}

// Creates a file that must not exist, so it fails if another ISA's run has left one.
static int creates(const char *folder) {
  char path[200];
  snprintf(path, sizeof path, "%s/new.txt", folder);
  puts(path);
  return fopen(path, "wx") != NULL;
}

int main(int argc, char **argv) {
  CHECK(argc == 2 && strcmp(argv[1], "two words") == 0);
  CHECK(strcmp(TEXT, "a \"b\"\n") == 0);
  CHECK(left() == 2 && right() == 30 && generated() == 7);
  CHECK(registrations == 1);
  CHECK(holds(getenv("INPUT"), "read from the runfiles\n"));
  CHECK(holds("cases/données 1.txt", "from a library\n"));
  CHECK(!fopen("cases/attributes_test.c", "r") && !fopen("/etc/passwd", "r"));
  CHECK(creates(".") && creates(getenv("TEST_TMPDIR")) && creates(getenv("TEST_UNDECLARED_OUTPUTS_DIR")));
}
