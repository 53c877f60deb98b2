/* Every program gets this first. */
#include <alloca.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* These hide a value from the optimizer. */
#define OPAQUE __attribute__((noinline, unused)) static
OPAQUE int number(int n) { volatile int hidden = n; return hidden; }
OPAQUE char *use(const volatile void *p) { const volatile void *volatile hidden = p; return (char *)hidden; }

/* A stale copy of a pointer on the stack would hide a leak from the native check. */
OPAQUE __attribute__((no_sanitize("address"))) int scrub(void) {
  volatile char below[4096];
  for (size_t i = 0; i < sizeof below; i++) below[i] = 0;
  return 0;
}
