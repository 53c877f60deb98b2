#include "probe.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define APART __attribute__((noinline))

int oracle(int x); /* the host's */

static volatile int constructed, sink;
__attribute__((constructor)) static void construct(void) { constructed = oracle(0); }
__attribute__((destructor)) static void destruct(void) { printf("goodbye"); }

int add(int a, int b) { return a + b; }
void nothing(void) {}
double mix(signed char a, int64_t b, float c, double d, unsigned short e) { return a + b + c + d + e; }
int greet(const char **text) { return *text = "hello", 5; }
int apply(step f, int x) { return f(x) + 1; }
static int twice(int x) { return 2 * x; }
step doubler(void) { return twice; }
int ask(int x) { return oracle(x); }
int started(void) { return constructed; }

int format(char *to, int size, const char *format, ...) {
  va_list rest;
  va_start(rest, format);
  return vsnprintf(to, size, format, rest);
}

unsigned sum(const unsigned char *bytes, int size) {
  unsigned total = 0;
  while (size--) total += *bytes++;
  return total;
}

void reverse(unsigned char *bytes, int size) {
  for (unsigned char *end = bytes + size - 1, t; bytes < end; bytes++, end--) t = *bytes, *bytes = *end, *end = t;
}

static _Thread_local jmp_buf handler;

int protect(step f, int x) {
  int value = setjmp(handler);
  return value ? -value : f(x) + 1;
}

void bail(int value) { longjmp(handler, value); }

int echo(void) {
  int count = 0;
  for (int c; (c = getchar()) != EOF; count++) putchar(c);
  fprintf(stderr, "%d bytes", count);
  return fflush(stdout) ? -errno : count;
}

int store(const char *path, const char *text) {
  FILE *file = fopen(path, "w");
  return !file || fputs(text, file) < 0 || fclose(file) ? errno : 0;
}

const char *variable(const char *name) { return getenv(name); }

/* Each call locks through another descriptor, and leaves it open. */
int lock(const char *path, int type) {
  return fcntl(open(path, O_RDWR | O_CREAT, 0600), F_SETLK, &(struct flock){.l_type = type}) ? errno : 0;
}

void unlock(const char *path) { close(open(path, O_RDONLY)); }

int write_to_closed_pipe(void) {
  int ends[2];
  signal(SIGPIPE, SIG_IGN);
  return pipe(ends) || close(ends[0]) || write(ends[1], "x", 1) < 0 ? errno : 0;
}

int leak_descriptors(void) {
  while (open("/dev/zero", O_RDONLY) >= 0) {}
  return errno;
}

void *allocate(int size) { return malloc(size); }
void *map_page(void) { return mmap(0, 1 << 16, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); }
void unmap_page(void *page) { munmap(page, 1 << 16); }

static void *run_step(void *f) { return (void *)((step)f)(1); }

int in_threads(int count, step f) {
  pthread_t threads[count];
  int total = 0;
  for (int i = 0; i < count; i++)
    if (pthread_create(threads + i, 0, run_step, (void *)f)) return -1;
  for (int i = 0; i < count; i++) {
    void *result;
    pthread_join(threads[i], &result);
    total += (int)result;
  }
  return total;
}

static void *doze(void *unused) { return sleep_forever(), unused; }

/* Returns how many it could make. */
int leak_threads(void) {
  int count = 0;
  for (pthread_t thread; pthread_create(&thread, 0, doze, 0) != EAGAIN;) count++;
  return count;
}

/* Returns how many rounds all threads have done. */
int churn(int rounds) {
  static pthread_mutex_t mutex = {.__u.__i = {PTHREAD_MUTEX_ERRORCHECK}};
  static int total;
  static _Thread_local char own[16];
  int seen = 0;
  for (int i = 0; i < rounds; i++) {
    char *volatile block = malloc(1 + i * 977 % 9000);
    snprintf(own, sizeof own, "%d", i);
    assert(!pthread_mutex_lock(&mutex));
    seen = ++total;
    assert(!pthread_mutex_unlock(&mutex) && atoi(own) == i);
    free(block);
  }
  return seen;
}

APART static void innermost(void) { sink = *(volatile int *)(intptr_t)sink; }
APART static void middle(void) { innermost(), sink = 0; }
void read_null(void) { middle(), sink = 0; }

static void *crash(void *unused) { return read_null(), unused; }

void trap_in_thread(void) {
  pthread_t thread;
  pthread_create(&thread, 0, crash, 0);
  spin();
}

void write_constant(void) { *(volatile char *)"constant" = 0; }
int divide(int a, int b) { return a / b; }
APART int recurse(int depth) { return sink ? 0 : recurse(depth + 1) * 3 + sink; }

APART int recurse_with_array(int depth) {
  volatile char array[1000] = {0};
  return sink ? 0 : recurse_with_array(depth + 1) * 3 + array[depth % 1000];
}

void fail_assertion(void) { assert(sink == 7); }
void leave(int status) { exit(status); }

APART void spin(void) {
  for (;;) {}
}

void sleep_forever(void) {
  for (;;) sleep(1000);
}

void deadlock(void) {
  static pthread_mutex_t mutex;
  for (;;) pthread_mutex_lock(&mutex);
}
