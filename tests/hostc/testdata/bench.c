/* Prints the nanoseconds of an empty call into a sandbox, and of an empty indirect call: the best of many rounds of each. */
#include <time.h>

#include "check.h"
#include "empty_sandbox.h"

enum { ROUNDS = 200, CALLS = 50000 };

static void nothing(void) {}
static void (*volatile indirect)(void) = nothing;

static double now(void) {
  struct timespec t;
  clock_gettime(CLOCK_MONOTONIC, &t);
  return t.tv_sec * 1e9 + t.tv_nsec;
}

int main(void) {
  pnacl_sandbox s;
  double ours = 1e18, native = 1e18;
  CHECK(!empty_sandbox_new(NULL, &s));
  for (int round = 0; round < ROUNDS; round++) {
    double start = now();
    for (int i = 0; i < CALLS; i++) CHECK(!empty_sandbox_nothing(s));
    double middle = now();
    for (int i = 0; i < CALLS; i++) indirect();
    double end = now();
    if (middle - start < ours) ours = middle - start;
    if (end - middle < native) native = end - middle;
  }
  printf("%f %f\n", ours / CALLS, native / CALLS);
}
