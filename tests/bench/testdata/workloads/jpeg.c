#include <stdio.h>
#include <stdlib.h>

#include <jpeglib.h>

#include "work.h"

enum { SIDE = 512, ROOM = 1 << 20 };

static unsigned char picture[SIDE][3 * SIDE], row[3 * SIDE], packed[ROOM];

static unsigned long encode(int quality) {
  struct jpeg_error_mgr errors;
  struct jpeg_compress_struct c = {.err = jpeg_std_error(&errors)};
  unsigned char *start = packed;
  unsigned long size = ROOM;
  jpeg_create_compress(&c);
  jpeg_mem_dest(&c, &start, &size);
  c.image_width = c.image_height = SIDE, c.input_components = 3, c.in_color_space = JCS_RGB;
  jpeg_set_defaults(&c);
  jpeg_set_quality(&c, quality, TRUE);
  jpeg_start_compress(&c, TRUE);
  while (c.next_scanline < SIDE) jpeg_write_scanlines(&c, &(JSAMPROW){picture[c.next_scanline]}, 1);
  jpeg_finish_compress(&c);
  jpeg_destroy_compress(&c);
  return size;
}

static uint32_t decode(unsigned long size) {
  struct jpeg_error_mgr errors;
  struct jpeg_decompress_struct d = {.err = jpeg_std_error(&errors)};
  uint32_t sum = size;
  jpeg_create_decompress(&d);
  jpeg_mem_src(&d, packed, size);
  jpeg_read_header(&d, TRUE);
  jpeg_start_decompress(&d);
  while (d.output_scanline < SIDE) {
    jpeg_read_scanlines(&d, &(JSAMPROW){row}, 1);
    sum = mix(sum, row[d.output_scanline]);
  }
  jpeg_finish_decompress(&d);
  jpeg_destroy_decompress(&d);
  return sum;
}

uint32_t work(int scale) {
  uint32_t state = 1, sum = 0;
  for (int y = 0; y < SIDE; y++)
    for (int x = 0; x < 3 * SIDE; x++) picture[y][x] = (x / 3 * (1 + x % 3) + y * y / 300) % 200 + next_random(&state) % 24;
  for (int round = 0; round < scale; round++) sum = mix(sum, decode(encode(70 + round % 25)));
  return sum;
}
