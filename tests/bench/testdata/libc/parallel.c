/* Threads take pieces of one job from a shared counter. Each piece allocates, sorts and takes a lock. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { PIECES = 3000, ITEMS = 2000, MOST_THREADS = 16 };

static atomic_int next_piece;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static uint64_t total;
static _Thread_local uint32_t state;

static int compare(const void *a, const void *b) {
  uint32_t x = **(uint32_t *const *)a, y = **(uint32_t *const *)b;
  return (x > y) - (x < y);
}

static void *work(void *argument) {
  for (int piece; (piece = next_piece++) < PIECES;) {
    uint32_t *items[ITEMS];
    uint64_t sum = 0;
    state = piece;
    for (int i = 0; i < ITEMS; i++) *(items[i] = malloc(4 + i % 100)) = state = state * 1664525 + 1013904223;
    qsort(items, ITEMS, sizeof *items, compare);
    for (int i = 0; i < ITEMS; i++) sum = sum * 31 + *items[i], free(items[i]);
    pthread_mutex_lock(&mutex);
    total += sum;
    pthread_mutex_unlock(&mutex);
  }
  return argument;
}

int main(int argc, char **argv) {
  pthread_t threads[MOST_THREADS];
  int count = argc == 2 ? atoi(argv[1]) : 0;
  if (count < 1 || count > MOST_THREADS) return 2;
  for (int i = 0; i < count; i++)
    if (pthread_create(&threads[i], 0, work, 0)) return 1;
  for (int i = 0; i < count; i++) pthread_join(threads[i], 0);
  printf("%llx\n", (unsigned long long)total);
}
