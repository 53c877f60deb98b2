/* Signals that come while a thread computes or is blocked. */
#include "check.h"

#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/select.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <termios.h>

static volatile sig_atomic_t hits, first, second, torn;
static _Thread_local volatile sig_atomic_t own_hits;
static sigjmp_buf escape;
static sem_t started;
static int ends[2];

static void count(int signal) { (void)signal, hits++, own_hits++; }
static void jump(int signal) { siglongjmp(escape, signal); }

static void handle(int signal, void (*handler)(int)) {
  hits = own_hits = 0;
  CHECK(!sigaction(signal, &(struct sigaction){.sa_handler = handler}, 0));
}

static sigset_t set_of(int signal) {
  sigset_t set;
  CHECK(!sigemptyset(&set) && !sigaddset(&set, signal));
  return set;
}

static void mask(int how, int signal) {
  sigset_t set = set_of(signal);
  CHECK(!pthread_sigmask(how, &set, 0));
}

static void tick(int timer, long microseconds) {
  CHECK(!setitimer(timer, &(struct itimerval){{0, microseconds}, {0, microseconds}}, 0));
}

static void compare(int signal) {
  int seen = first;
  for (volatile int i = 0; i < 1000; i++) {}
  torn |= seen != second;
  count(signal);
}

static unsigned recurse(unsigned n) { return n < 2 ? n : recurse(n - 1) * 3 + recurse(n - 2) / 5; }
static unsigned (*volatile again)(unsigned);
static unsigned recurse_by_pointer(unsigned n) { return n < 2 ? n : again(n - 1) * 3 + again(n - 2) / 5; }

SUITE(computing) {
  /* A handler never runs while its signal is blocked, nor beside the thread that it interrupts. */
  handle(SIGALRM, compare);
  tick(ITIMER_REAL, 1000);
  while (own_hits < 50) {
    mask(SIG_BLOCK, SIGALRM);
    first++;
    for (volatile int i = 0; i < 1000; i++) {}
    second++;
    mask(SIG_UNBLOCK, SIGALRM);
  }
  tick(ITIMER_REAL, 0);
  CHECK(!torn && own_hits == hits);

  handle(SIGALRM, jump);
  again = recurse_by_pointer;
  for (volatile int way = 0; way < 3; way++) {
    if (sigsetjmp(escape, 1)) continue;
    CHECK(!setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 2000}, 0));
    while (way == 0) {}
    first = way == 1 ? recurse(second % 2 + 200) : again(200);
    CHECK(!"the computation ended");
  }

  /* Once a timer is stopped, its handler does not run. */
  handle(SIGALRM, count);
  for (int i = 0; i < 200; i++) {
    CHECK(!setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 1 + i % 20}, 0));
    tick(ITIMER_REAL, 0);
    int seen = hits;
    for (volatile int j = 0; j < 10; j++) {}
    CHECK(hits == seen);
  }

  /* Real-time signals queue, and the others do not. */
  for (int i = 0; i < 2; i++) {
    int signal = i ? SIGRTMIN + 2 : SIGUSR1;
    handle(signal, count);
    mask(SIG_BLOCK, signal);
    CHECK(!raise(signal) && !raise(signal) && !raise(signal));
    mask(SIG_UNBLOCK, signal);
    CHECK(hits == (i ? 3 : 1));
  }
}

SUITE(cpu_timers) {
  handle(SIGPROF, count);
  handle(SIGVTALRM, count);
  for (int timer = ITIMER_VIRTUAL; timer <= ITIMER_PROF; timer++) {
    tick(timer, 1000);
    for (int before = hits; hits == before;) {}
    tick(timer, 0);
  }
}

static void *spin(void *argument) {
  mask(SIG_UNBLOCK, SIGUSR1);
  for (sem_post(&started); !own_hits;) {}
  return argument;
}

static void *spin_until_cancelled(void *argument) {
  CHECK(!pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, 0));
  for (sem_post(&started);;) first++;
  return argument;
}

static void *sleep_until_signalled(void *argument) {
  sigset_t none;
  for (sigemptyset(&none); own_hits < 300; sem_post(&started)) FAILS(sigsuspend(&none), EINTR);
  return argument;
}

SUITE(other_threads) {
  pthread_t thread;
  void *result;
  CHECK(!sem_init(&started, 0, 0));
  handle(SIGUSR1, count);
  mask(SIG_BLOCK, SIGUSR1);
  for (int to_process = 0; to_process < 2; to_process++) {
    CHECK(!pthread_create(&thread, 0, spin, 0) && !sem_wait(&started));
    CHECK(!(to_process ? kill(getpid(), SIGUSR1) : pthread_kill(thread, SIGUSR1)) && !pthread_join(thread, 0));
  }
  CHECK(hits == 2 && !own_hits);

  /* Each signal races with the thread's going to sleep, and none is lost. */
  CHECK(!pthread_create(&thread, 0, sleep_until_signalled, 0));
  for (int i = 0; i < 300; i++) CHECK(!(i % 2 ? kill(getpid(), SIGUSR1) : pthread_kill(thread, SIGUSR1)) && !sem_wait(&started));
  CHECK(!pthread_join(thread, 0));
  mask(SIG_UNBLOCK, SIGUSR1);

  CHECK(!pthread_create(&thread, 0, spin_until_cancelled, 0) && !sem_wait(&started));
  CHECK(!pthread_cancel(thread) && !pthread_join(thread, &result) && result == PTHREAD_CANCELED);
}

SUITE(blocked_calls) {
  static char plenty[1 << 20];
  sigset_t other = set_of(SIGUSR2);
  int held = open("locked", O_RDWR | O_CREAT, 0600), wanted = open("locked", O_RDWR);
  CHECK(!pipe(ends) && !flock(held, LOCK_EX));
  handle(SIGALRM, count);
  tick(ITIMER_REAL, 3000);
  FAILS(flock(wanted, LOCK_EX), EINTR);
  ssize_t part = write(ends[1], plenty, sizeof plenty);
  CHECK(part > 0 && part < (ssize_t)sizeof plenty);
  while (write(ends[1], plenty, sizeof plenty) > 0) {}
  CHECK(errno == EINTR);
  FAILS(sigwaitinfo(&other, 0), EINTR);
  CHECK(!mkfifo("lonely", 0600));
  FAILS(open("lonely", O_RDONLY), EINTR);
  tick(ITIMER_REAL, 0);
  CHECK(!unlink("lonely"));
  CHECK(!close(ends[0]) && !close(ends[1]) && !close(held) && !close(wanted) && !unlink("locked"));
}

/* The script answers each line that names a signal by sending it. */
static void ask(const char *line) { CHECK(dprintf(1, "%s\n", line) > 0); }

SUITE(outside) {
  static const struct { int number; const char *name; } signals[] = {
      {SIGTERM, "TERM"}, {SIGALRM, "ALRM"}, {SIGCONT, "CONT"}, {SIGXFSZ, "XFSZ"}, {SIGTSTP, "TSTP"}, {SIGABRT, "ABRT"}};
  char byte;
  int signal;
  for (size_t i = 0; i < sizeof signals / sizeof *signals; i++) {
    handle(signals[i].number, count);
    for (ask(signals[i].name); !hits;) {}
  }
  handle(SIGTERM, count);
  CHECK(!pipe(ends));
  ask("reading");
  FAILS(read(ends[0], &byte, 1), EINTR);
  mask(SIG_BLOCK, SIGTERM);
  ask("TERM");
  sigset_t set = set_of(SIGTERM);
  CHECK(!sigwait(&set, &signal) && hits == 1);
}

/* The script starts it as nohup would. */
static void map_page(int signal) {
  CHECK(!munmap(mmap(0, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1));
  count(signal);
}

SUITE(reentry) {
  /* A handler may map memory, whatever it interrupts. */
  handle(SIGALRM, map_page);
  tick(ITIMER_REAL, 500);
  for (void *volatile block; hits < 200; free(block)) {
    CHECK((block = malloc(40 << 20)));
    mprotect((void *)(((size_t)block + 65535) & -65536), 30 << 20, PROT_READ | PROT_WRITE);
  }

  /* select counts its timeout down, so this ends however often it is interrupted. */
  struct timeval left = {0, 20000};
  while (select(0, 0, 0, 0, &left)) CHECK(errno == EINTR);
  CHECK(!left.tv_sec && !left.tv_usec);
  tick(ITIMER_REAL, 0);

  /* A descriptor that is ready comes before a signal that pselect would let in. */
  fd_set writable;
  sigset_t others = set_of(SIGUSR2);
  handle(SIGUSR1, count);
  mask(SIG_BLOCK, SIGUSR1);
  CHECK(!raise(SIGUSR1) && !pipe(ends));
  FD_ZERO(&writable);
  FD_SET(ends[1], &writable);
  CHECK(pselect(ends[1] + 1, 0, &writable, 0, 0, &others) == 1 && !hits);
  FAILS(pselect(0, 0, 0, 0, 0, &others), EINTR);
  CHECK(hits == 1 && !close(ends[0]) && !close(ends[1]));
  mask(SIG_UNBLOCK, SIGUSR1);
}

SUITE(inherited) {
  const int ignored[] = {SIGHUP, SIGQUIT, SIGPIPE, SIGTERM, SIGUSR2};
  for (int i = 0; i < 5; i++) CHECK(signal(ignored[i], count) == SIG_IGN);
  CHECK(signal(SIGUSR1, count) == SIG_DFL);
}

/* The script sets a limit on the size of files. */
SUITE(file_size) {
  static char plenty[1 << 16];
  int fd = open("large", O_WRONLY | O_CREAT | O_TRUNC, 0600);
  handle(SIGXFSZ, count);
  while (write(fd, plenty, sizeof plenty) > 0) {}
  CHECK(errno == EFBIG && hits == 1 && !unlink("large"));
}

static void *read_forever(void *argument) {
  for (char byte;;) CHECK(read(ends[0], &byte, 1) == 1);
  return argument;
}

/* The script checks that these threads are not woken, and gives it a terminal on which nobody types. */
SUITE(idle) {
  pthread_t thread;
  CHECK(!pipe(ends));
  handle(SIGTERM, count);
  for (int i = 0; i < 8; i++) CHECK(!pthread_create(&thread, 0, read_forever, 0));
  ask("idle");
  pause();
}

SUITE(terminal_timeout) {
  pthread_t thread;
  struct termios modes;
  char byte;
  CHECK(!pipe(ends) && !pthread_create(&thread, 0, read_forever, 0) && !tcgetattr(0, &modes));
  modes.c_lflag &= ~ICANON;
  modes.c_cc[VMIN] = 0, modes.c_cc[VTIME] = 1;
  CHECK(!tcsetattr(0, TCSAFLUSH, &modes) && read(0, &byte, 1) == 0);
}
