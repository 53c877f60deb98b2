/* It stands in for zlib, and writes far past the end of its buffer. */
#include <zlib.h>

uLong compressBound(uLong size) { return size; }

int compress(Bytef *to, uLongf *room, const Bytef *from, uLong size) {
  for (uLong i = 0; i != size - *room - 1; i++) to[i] = from[0];
  return Z_OK;
}
