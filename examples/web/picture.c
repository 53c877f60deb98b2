// Writes the demo's picture as a PPM image, in one thread, since the page has no others.
#define ZOOM 8
#define main print_in_terminal
#include "../demo/rays.c"
#undef main

int main(void) {
  render_rows(NULL);
  printf("P6\n%d %d\n255\n", WIDTH, HEIGHT);
  for (int y = 0; y < HEIGHT; y++)
    for (int x = 0; x < WIDTH; x++) {
      Vec pixel = image[y][x];
      putchar(level(pixel.x, 255)), putchar(level(pixel.y, 255)), putchar(level(pixel.z, 255));
    }
  return 0;
}
