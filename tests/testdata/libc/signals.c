#include "check.h"

#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>

static volatile sig_atomic_t hits, blocked_inside;
static _Thread_local volatile sig_atomic_t own_hits;
static sigjmp_buf escape;
static int ends[2];

static sigset_t *only(int signal) {
  static _Thread_local sigset_t set;
  CHECK(!sigemptyset(&set) && !sigaddset(&set, signal));
  return &set;
}

static int is_blocked(int signal) {
  sigset_t set;
  return !sigprocmask(SIG_BLOCK, 0, &set) && sigismember(&set, signal);
}

static void count(int signal) { hits++, own_hits++, blocked_inside = is_blocked(signal); }
static void with_info(int signal, siginfo_t *info, void *context) { hits += context && info->si_signo == signal; }
static void jump(int signal) { siglongjmp(escape, signal); }
static void feed(int signal) { hits += write(ends[1], &signal, 1); }

static void handle(int signal, void (*handler)(int), int flags) {
  hits = 0;
  CHECK(!sigaction(signal, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, 0));
}

SUITE(signals) {
  sigset_t pending;
  int signal_number;
  handle(SIGUSR1, count, 0);
  CHECK(!raise(SIGUSR1) && hits == 1 && blocked_inside && !is_blocked(SIGUSR1) && !kill(getpid(), SIGUSR1) && hits == 2);
  CHECK(!sigprocmask(SIG_BLOCK, only(SIGUSR1), 0) && !raise(SIGUSR1) && !raise(SIGUSR1) && hits == 2);
  CHECK(!sigpending(&pending) && sigismember(&pending, SIGUSR1));
  FAILS(sigsuspend(only(SIGUSR2)), EINTR);
  CHECK(hits == 3 && is_blocked(SIGUSR1) && !kill(getpid(), SIGUSR1));
  CHECK(!sigwait(only(SIGUSR1), &signal_number) && signal_number == SIGUSR1);
  FAILS(sigtimedwait(only(SIGUSR1), 0, &(struct timespec){.tv_nsec = 1000}), EAGAIN);
  CHECK(!raise(SIGUSR1) && signal(SIGUSR1, SIG_IGN) == count && signal(SIGUSR1, count) == SIG_IGN);
  CHECK(!sigprocmask(SIG_UNBLOCK, only(SIGUSR1), 0) && hits == 3 && !raise(SIGCHLD));

  handle(SIGRTMIN + 1, count, SA_NODEFER | SA_RESETHAND);
  CHECK(!raise(SIGRTMIN + 1) && hits == 1 && !blocked_inside && signal(SIGRTMIN + 1, SIG_DFL) == SIG_DFL);
  CHECK(!sigaction(SIGFPE, &(struct sigaction){.sa_sigaction = with_info, .sa_flags = SA_SIGINFO}, 0) && !raise(SIGFPE) && hits == 2);
  CHECK(signal(SIGKILL, count) == SIG_ERR && errno == EINVAL && raise(100));

  handle(SIGUSR2, jump, 0);
  for (volatile int save = 1; save >= 0; save--) {
    if (!sigsetjmp(escape, save)) CHECK(raise(SIGUSR2) == 99);
    CHECK(is_blocked(SIGUSR2) == !save);
  }
  CHECK(!sigprocmask(SIG_UNBLOCK, only(SIGUSR2), 0));

  handle(SIGPIPE, count, 0);
  CHECK(!pipe(ends) && !close(ends[0]));
  FAILS(write(ends[1], "x", 1), EPIPE);
  CHECK(hits == 1 && !close(ends[1]));
}

static void start_timer(long first, long interval) {
  CHECK(!setitimer(ITIMER_REAL, &(struct itimerval){{0, interval}, {0, first}}, 0));
}

/* The timer repeats, so one signal that comes before the call blocks does no harm. */
SUITE(timer) {
  char byte;
  struct timespec left;
  CHECK(!pipe(ends));
  handle(SIGALRM, count, 0);
  start_timer(5000, 5000);
  FAILS(pause(), EINTR);
  FAILS(nanosleep(&(struct timespec){.tv_sec = 1000}, &left), EINTR);
  FAILS(read(ends[0], &byte, 1), EINTR);
  FAILS(poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, -1), EINTR);
  CHECK(left.tv_sec > 900 && left.tv_sec < 1000);
  for (int before = hits; hits == before;) {}
  start_timer(0, 0);
  handle(SIGALRM, feed, SA_RESTART);
  start_timer(5000, 0);
  CHECK(read(ends[0], &byte, 1) == 1 && byte == SIGALRM && !alarm(500) && alarm(0) > 400);

  /* A signal that came while the program computed goes to the handler of that time. */
  handle(SIGALRM, count, 0);
  start_timer(1000, 0);
  for (struct itimerval timer; !getitimer(ITIMER_REAL, &timer) && timer.it_value.tv_usec;) {}
  start_timer(0, 0);
  handle(SIGALRM, feed, SA_RESTART);
  CHECK(!poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, 10));
  CHECK(!close(ends[0]) && !close(ends[1]));
}

static sem_t started;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void *await_signals(void *argument) {
  int signal;
  CHECK(is_blocked(SIGUSR1) && !sigwait(only(SIGTERM), &signal) && signal == SIGTERM);
  FAILS(sigsuspend(only(SIGTERM)), EINTR);
  CHECK(own_hits == 1);
  return argument;
}

SUITE(thread_signals) {
  pthread_t thread;
  sigset_t before;
  handle(SIGUSR1, count, 0);
  CHECK(!pthread_sigmask(SIG_BLOCK, only(SIGTERM), &before) && !pthread_sigmask(SIG_BLOCK, only(SIGUSR1), 0));
  CHECK(!pthread_create(&thread, 0, await_signals, 0) && !usleep(10000) && !kill(getpid(), SIGTERM) && !usleep(10000));
  CHECK(!pthread_kill(thread, SIGUSR1) && !pthread_join(thread, 0) && !pthread_sigmask(SIG_SETMASK, &before, 0));
}

static void unlock(void *held) { hits += !pthread_mutex_unlock(held); }

static void *block_forever(void *how) {
  static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
  char byte;
  CHECK(!pthread_mutex_lock(&mutex));
  pthread_cleanup_push(unlock, &mutex);
  for (sem_post(&started);;) {
    switch ((intptr_t)how) {
    case 0: pthread_cond_wait(&never, &mutex); break;
    case 1: sleep(1000); break;
    case 2: CHECK(read(ends[0], &byte, 1) == 1); break;
    case 3: poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, -1); break;
    default: pthread_testcancel();
    }
  }
  pthread_cleanup_pop(0);
}

SUITE(cancellation) {
  hits = 0;
  CHECK(!pipe(ends) && !sem_init(&started, 0, 0));
  for (intptr_t i = 0; i < 20; i++) {
    pthread_t thread;
    void *result;
    CHECK(!pthread_create(&thread, 0, block_forever, (void *)(i % 5)) && !sem_wait(&started) && !usleep(i / 10 * 3000));
    CHECK(!pthread_cancel(thread) && !pthread_join(thread, &result) && result == PTHREAD_CANCELED && hits == i + 1);
  }
}

static void say(int signal) { CHECK(signal == SIGABRT && write(1, "handler ran\n", 12) > 0); }

SUITE(abort) {
  handle(SIGABRT, say, 0);
  CHECK(!sigprocmask(SIG_BLOCK, only(SIGABRT), 0));
  abort();
}

SUITE(default_action) { raise(SIGTERM); }
