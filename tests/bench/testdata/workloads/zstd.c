#include <stdlib.h>
#include <string.h>
#include <zstd.h>

#include "work.h"

uint32_t work(int scale) {
  enum { SIZE = 1 << 20, ROOM = ZSTD_COMPRESSBOUND(SIZE) };
  unsigned char *text = malloc(SIZE), *packed = malloc(ROOM), *back = malloc(SIZE);
  ZSTD_CCtx *packer = ZSTD_createCCtx();
  ZSTD_DCtx *unpacker = ZSTD_createDCtx();
  uint32_t sum = 0;
  fill_with_text(text, SIZE);
  for (int round = 0; round < scale; round++) {
    size_t size = ZSTD_compressCCtx(packer, packed, ROOM, text, SIZE, 1 + round % 3 * 2);
    for (int again = 0; again < 3; again++)
      if (ZSTD_decompressDCtx(unpacker, back, SIZE, packed, size) != SIZE) abort();
    if (memcmp(text, back, SIZE)) abort();
    sum = mix(sum, back[round]);
  }
  return sum;
}
