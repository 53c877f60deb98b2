#include <lz4.h>
#include <lz4hc.h>
#include <stdlib.h>
#include <string.h>

#include "work.h"

/* The packed bytes depend on the size of a word, so only the round trip is checked. */
uint32_t work(int scale) {
  enum { SIZE = 1 << 20, ROOM = LZ4_COMPRESSBOUND(SIZE) };
  char *text = malloc(SIZE), *packed = malloc(ROOM), *back = malloc(SIZE);
  uint32_t sum = 0;
  fill_with_text((unsigned char *)text, SIZE);
  for (int round = 0; round < scale; round++) {
    int size = round % 16 ? LZ4_compress_default(text, packed, SIZE, ROOM) : LZ4_compress_HC(text, packed, SIZE, ROOM, 4);
    for (int again = 0; again < 4; again++)
      if (LZ4_decompress_safe(packed, back, size, SIZE) != SIZE) abort();
    if (memcmp(text, back, SIZE)) abort();
    sum = mix(sum, back[round]);
  }
  return sum;
}
