#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "work.h"

uint32_t work(int scale) {
  uLong size = 64000ul * scale;
  uLongf packed_size = compressBound(size), back_size = size;
  unsigned char *text = malloc(size), *packed = malloc(packed_size), *back = malloc(size);
  fill_with_text(text, size);
  if (compress2(packed, &packed_size, text, size, 6) != Z_OK) abort();
  for (int round = 0; round < 4; round++)
    if (uncompress(back, &back_size, packed, packed_size) != Z_OK || memcmp(text, back, size)) abort();
  return crc32(0, packed, packed_size);
}
