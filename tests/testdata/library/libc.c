#include "libc.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static pthread_key_t key;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_t threads[16];
static int sum, count;
static _Thread_local int own = 42;

__attribute__((constructor)) static void construct(void) {
  pthread_key_create(&key, 0);
  puts("constructed");
}

__attribute__((destructor)) static void destroy(void) { fputs("destroyed", stdout); }

int word_length(int unused) { return getenv("WORD") ? strlen(getenv("WORD")) : 0; }
int print(int n) { return printf("line %d\n", n) < 0; }
int total(int unused) { return sum; }
int distinct_threads(int unused) { return count; }

static void *echo(void *argument) { return own == 42 ? argument : 0; }

// Returns the line of the first check that fails.
int overlap(int n) {
  if (own != 42 || pthread_getspecific(key)) return __LINE__;
  own = errno = n;
  pthread_setspecific(key, &n);
  int rounds = outside(0);
  if (own != n || errno != n || pthread_getspecific(key) != &n) return __LINE__;

  for (int i = 0; i < rounds; i++) {
    size_t size = 1 + i * 37 % 9000;
    char *volatile block = memset(malloc(size), n, size);
    pthread_mutex_lock(&mutex);
    sum++;
    pthread_mutex_unlock(&mutex);
    if (block[0] != n || block[size - 1] != n) return __LINE__;
    free(block);
  }

  pthread_t child;
  void *result;
  if (pthread_create(&child, 0, echo, &n) || pthread_join(child, &result) || result != &n) return __LINE__;
  pthread_key_t other; // deleting one visits every thread
  if (pthread_key_create(&other, 0) || pthread_key_delete(other)) return __LINE__;

  pthread_mutex_lock(&mutex);
  int known = 0;
  for (int i = 0; i < count; i++) known |= pthread_equal(threads[i], pthread_self());
  if (!known) threads[count++] = pthread_self();
  pthread_mutex_unlock(&mutex);
  return 0;
}
