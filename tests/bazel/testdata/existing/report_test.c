// Reports to Bazel as a test framework does.
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
  const char *running = getenv("TEST_PREMATURE_EXIT_FILE");
  fclose(fopen(running, "w"));
  if (argc > 1) return 0;
  fputs("<testsuites><testsuite name='Sums' tests='1'><testcase name='Adds' classname='Sums'/></testsuite></testsuites>",
        fopen(getenv("XML_OUTPUT_FILE"), "w"));
  return remove(running);
}
