#include <stdio.h>
#include <string.h>
#include <zlib.h>

enum { SIZE = 300000, CHUNK = 1000 };
static unsigned char text[SIZE], packed[2 * SIZE], back[SIZE + CHUNK];

/* Gives a stream all of its input, and takes the output in chunks. */
static int drain(z_stream *s, int (*step)(z_streamp, int), int flush, unsigned char *in, unsigned size, unsigned char *out) {
  int status;
  s->next_in = in, s->avail_in = size;
  do s->next_out = out + s->total_out, s->avail_out = CHUNK;
  while ((status = step(s, flush)) == Z_OK);
  return status;
}

int main(int argc, char **argv) {
  unsigned state = 1;
  for (int i = 0; i < SIZE; i++) state = state * 1664525 + 1013904223, text[i] = 'a' + (state >> 24) % (1 + i % 13);
  printf("%s %lx %lx\n", zlibVersion(), adler32(1, text, SIZE), crc32(0, text, SIZE));

  for (int level = 0; level <= 9; level += 3) {
    uLongf size = sizeof packed, back_size = SIZE;
    int status = compress2(packed, &size, text, SIZE, level);
    printf("level %d: %d %lu %lx", level, status, size, crc32(0, packed, size));
    status = uncompress(back, &back_size, packed, size);
    printf(" %d %lx\n", status, crc32(0, back, back_size));
  }

  char path[4096];
  snprintf(path, sizeof path, "%s/text.gz", argv[argc - 1]);
  gzFile file = gzopen(path, "wb");
  printf("gzprintf: %d\n", gzprintf(file, "%s %d %lld %.3f\n", "words", -7, 1LL << 40, 2.5));
  gzclose(file);
  file = gzopen(path, "rb");
  printf("gzread: %.*s", gzread(file, back, 100), back);

  z_stream s = {0};
  deflateInit2(&s, 6, Z_DEFLATED, 31, 8, Z_DEFAULT_STRATEGY);
  int status = drain(&s, deflate, Z_FINISH, text, SIZE, packed);
  unsigned size = s.total_out;
  printf("stream: %d %u %lx\n", status, size, crc32(0, packed, size));

  packed[size - 6] ^= 1;
  memset(&s, 0, sizeof s);
  inflateInit2(&s, 31);
  status = drain(&s, inflate, Z_NO_FLUSH, packed, size, back);
  printf("damaged: %d %s\n", status, s.msg);
}
