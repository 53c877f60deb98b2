/* Stays alive until a signal comes from outside. */
#include "check.h"

int main(void) {
  static volatile unsigned pending;
  if (__pnacl_signal_action(SIGTERM, PNACL_SIGNAL_RECORD, &pending) < 0) return 1;
  if (__pnacl_clock(1, &(struct pnacl_time){0}) < 0) return 1;
  puts("waiting");
  fflush(stdout);
  while (!pending) __pnacl_futex_wait((volatile int *)&pending, 0, NULL);
  printf("recorded %x\n", pending);
}
