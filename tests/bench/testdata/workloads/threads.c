/* Two threads take pieces of a text from a shared counter, pack each with zlib, and add its checksum under a lock. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <zlib.h>

#include "work.h"

enum { THREADS = 2, PIECE = 16000, TEXT_PIECES = 64 };

static unsigned char text[TEXT_PIECES][PIECE];
static atomic_int pieces_left;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static uint32_t total;

static void *pack(void *unused) {
  for (int piece; (piece = --pieces_left) >= 0;) {
    uLongf size = compressBound(PIECE);
    unsigned char *packed = malloc(size);
    if (compress2(packed, &size, text[piece % TEXT_PIECES], PIECE, 2) != Z_OK) abort();
    uint32_t sum = crc32(0, packed, size);
    pthread_mutex_lock(&mutex);
    total += sum;
    pthread_mutex_unlock(&mutex);
    free(packed);
  }
  return unused;
}

uint32_t work(int scale) {
  pthread_t threads[THREADS];
  fill_with_text(&text[0][0], sizeof text);
  pieces_left = 40 * scale;
  for (int i = 0; i < THREADS; i++)
    if (pthread_create(&threads[i], NULL, pack, NULL)) abort();
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
  return total;
}
