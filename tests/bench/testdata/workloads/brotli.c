#include <brotli/decode.h>
#include <brotli/encode.h>
#include <stdlib.h>
#include <string.h>

#include "work.h"

uint32_t work(int scale) {
  size_t size = 64000ul * scale, packed_size = BrotliEncoderMaxCompressedSize(size), back_size = size;
  unsigned char *text = malloc(size), *packed = malloc(packed_size), *back = malloc(size);
  fill_with_text(text, size);
  if (!BrotliEncoderCompress(5, 20, BROTLI_MODE_TEXT, size, text, &packed_size, packed)) abort();
  for (int round = 0; round < 4; round++)
    if (!BrotliDecoderDecompress(packed_size, packed, &back_size, back) || memcmp(text, back, size)) abort();
  return back_size;
}
