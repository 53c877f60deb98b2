#include "shapes.h"

#include <assert.h>
#include <ctype.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#undef corners
#undef measure

int counter;

__attribute__((constructor)) static void begin(void) { counter = host_twice(20); }
__attribute__((destructor)) static void end(void) { printf("bye"); }

void nothing(void) {}
int add(int a, int b) { return a + b; }
int bump(void) { return __atomic_add_fetch(&counter, 1, __ATOMIC_SEQ_CST); }
double mix(int8_t a, uint16_t b, int64_t c, float d, double e, bool f) { return a + b + c + (double)d + e + f; }
bool is_green(enum color c) { return c == GREEN; }
struct point moved(struct point p, wrapped by) { return (struct point){-p.tag, p.x + by.only, p.y + 1}; }
wrapped half(wrapped w) { return (wrapped){w.only / 2}; }

int sum_of_padding(struct point p) {
  volatile unsigned char *bytes = (void *)&p;
  return bytes[1] + bytes[7] + bytes[18] + bytes[23];
}

int64_t sum_flags(const struct flags *f, struct tight t, union either e) { return f->low + (int64_t)f->middle + f->byte + f->high + t.a + t.b + e.text[6]; }
const char *greeting(void) { return "hello"; }
size_t measure(const char *text) { return strlen(text); }

void upper(char *text, size_t size) {
  while (size--) text[size] = toupper(text[size]);
}

static int negate(int n, void *context) { return (void)context, -n; }
visitor own_visitor(void) { return negate; }

int make_node(const char *name, struct node **result) {
  struct node *n = *result = malloc(sizeof *n);
  *n = (struct node){n, strdup(name), strlen(name), negate, {{1, 2, 3}, {4, 5, 6}}};
  return 0;
}

int format(char *to, size_t size, const char *form, ...) {
  va_list rest;
  va_start(rest, form);
  return vsnprintf(to, size, form, rest);
}

int visit(visitor v, int n, void *context) { return v(n, context) + 1; }
struct point transform(struct point (*step)(struct point, const char *), struct point p) { return step(step(p, "a"), "bc"); }
int through_import(int n) { return host_twice(n); }

static jmp_buf handler;
void raise_error(int code) { longjmp(handler, code); }

int protect(visitor v) {
  int code = setjmp(handler);
  return code ? code : v(0, NULL);
}

static void *run(void *v) { return (void *)(intptr_t)(*(visitor *)v)(1, NULL); }

int in_threads(visitor v, int count) {
  pthread_t threads[count];
  int sum = 0;
  for (int i = 0; i < count; i++) pthread_create(threads + i, NULL, run, &v);
  for (void *result; count--; sum += (intptr_t)result) pthread_join(threads[count], &result);
  return sum;
}

int echo(void) {
  int count = 0;
  for (int c; (c = getchar()) != EOF; count++) putchar(toupper(c));
  return fflush(stdout) ? -1 : count;
}

const char *variable(const char *name) { return getenv(name); }

int write_file(const char *path) {
  FILE *file = fopen(path, "w");
  return file && fputs("written", file) >= 0 && !fclose(file);
}

bool can_allocate(size_t size) {
  void *volatile p = malloc(size);
  bool could = p;
  return free(p), could;
}

void spin(visitor first) {
  if (first) first(0, NULL);
  for (;;) __asm__ volatile("");
}

void crash(int *at) { *(volatile int *)at = 1; }

int recurse(int n) {
  volatile int frame[64];
  frame[n & 63] = n;
  return n < 0 ? 0 : recurse(n + 1) + frame[n & 63];
}

void quit(int status) { exit(status); }
void fail_assertion(void) { assert(counter < 0); }
