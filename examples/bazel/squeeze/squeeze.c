// Prints how small zlib makes each file.
#include <stdio.h>
#include <stdlib.h>
#include <zlib.h>

#include "squeeze/slurp.h"

int main(int argc, char **argv) {
  for (int i = 1; i < argc; i++) {
    size_t size;
    unsigned char *data = slurp(argv[i], &size);
    if (!data) {
      perror(argv[i]);
      return 1;
    }
    uLongf packed_size = compressBound(size);
    unsigned char *packed = malloc(packed_size);
    if (!packed || compress2(packed, &packed_size, data, size, Z_BEST_COMPRESSION) != Z_OK) {
      fprintf(stderr, "%s: out of memory\n", argv[i]);
      return 1;
    }
    printf("%s: %zu -> %lu bytes, CRC %08lx\n", argv[i], size, packed_size, crc32(0, data, size));
    free(packed);
    free(data);
  }
  return 0;
}
