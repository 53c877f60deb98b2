#include <bzlib.h>
#include <stdlib.h>
#include <string.h>

#include "work.h"

void bz_internal_error(int code) { exit(code); }

uint32_t work(int scale) {
  unsigned size = 32000u * scale, packed_size = size + 1000, back_size = size;
  char *text = malloc(size), *packed = malloc(packed_size), *back = malloc(size);
  fill_with_text((unsigned char *)text, size);
  if (BZ2_bzBuffToBuffCompress(packed, &packed_size, text, size, 9, 0, 0) != BZ_OK) abort();
  if (BZ2_bzBuffToBuffDecompress(back, &back_size, packed, packed_size, 0, 0) != BZ_OK || memcmp(text, back, size)) abort();
  uint32_t sum = 0;
  for (unsigned i = 0; i < packed_size; i++) sum = mix(sum, (unsigned char)packed[i]);
  return sum;
}
