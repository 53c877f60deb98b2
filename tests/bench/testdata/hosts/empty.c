/* Times empty calls: "empty sandbox COUNT" or "empty indirect COUNT". */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "empty_sandbox.h"

void nothing(void);
static void (*volatile indirect)(void) = nothing;

static long long now(void) {
  struct timespec t;
  clock_gettime(CLOCK_MONOTONIC, &t);
  return t.tv_sec * 1000000000LL + t.tv_nsec;
}

int main(int argc, char **argv) {
  pnacl_sandbox s;
  if (argc != 3 || empty_sandbox_new(NULL, &s)) return 1;
  int count = atoi(argv[2]), done = 0;
  long long start = now();
  if (strcmp(argv[1], "sandbox")) {
    for (; done < count; done++) indirect();
  } else {
    while (done < count && !empty_sandbox_nothing(s)) done++;
  }
  printf("%lld %d\n", now() - start, done);
}
