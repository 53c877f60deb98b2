/* Loops and calls under a secret condition. With HANDLER, the program then computes until a signal comes. */
#include <pnacl.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

#define APART __attribute__((noinline))

PNACL_ANNOT("\\invariant \\secret()") char key[4];
volatile int rounds = 5, flag;
int sum, found;
char copy[64];

APART static void add(int n) {
  for (int i = 0; i < n; i++) sum += i * (rounds - 4);
}

static void (*volatile step)(int) = add;

APART static void work(void) {
  if (key[0] & 1) step(rounds);
  if (key[1] & 1) memcpy(copy, "\3bcdefgh", rounds);
  for (int i = 0; i < rounds; i++)
    if (key[i & 3] == '1') {
      found++;
      break;
    }
}

#ifdef HANDLER
static sigjmp_buf back;
__attribute__((unused)) static void set_flag(int number) { flag = number; }
__attribute__((unused)) static void jump(int number) { siglongjmp(back, number); }

APART static void await_signal(void) {
  if (sigsetjmp(back, 1)) return;
  signal(SIGALRM, HANDLER);
  setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 20000}, 0);
  while (!flag) {}
}
#else
static void await_signal(void) {}
#endif

int main(void) {
  if (read(0, key, sizeof key) != sizeof key) return 1;
  work();
  await_signal();
  printf("%d %d %d\n", pnacl_declassify(sum), pnacl_declassify(found), pnacl_declassify(copy[0]));
}
