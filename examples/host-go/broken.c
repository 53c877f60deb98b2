/* It stands in for zlib, and writes far past the end of its buffer. */
#include <zlib.h>

uLong compressBound(uLong size) { return size; }

static void copy_block(Bytef *to, const Bytef *from, uLong size) {
  for (uLong i = 0; i < size; i++) to[i] = from[0];
}

int compress(Bytef *to, uLongf *room, const Bytef *from, uLong size) {
  copy_block(to, from, *room - size - 1); /* this wraps around */
  return Z_OK;
}
