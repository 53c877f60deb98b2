// A small ray tracer. It uses threads, atomics and libm, which is where native builds for different
// CPUs part ways, and it ends with a hash of every bit of every floating-point pixel.
#include <inttypes.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#ifndef ZOOM
#define ZOOM 1
#endif

enum { WIDTH = 76 * ZOOM, HEIGHT = 40 * ZOOM, SAMPLES = 2, BOUNCES = 4, THREADS = 4 };

typedef struct { double x, y, z; } Vec;

static Vec add(Vec a, Vec b) { return (Vec){a.x + b.x, a.y + b.y, a.z + b.z}; }
static Vec scale(Vec a, double k) { return (Vec){a.x * k, a.y * k, a.z * k}; }
static Vec mix(Vec a, Vec b, double k) { return add(scale(a, 1 - k), scale(b, k)); }
static double dot(Vec a, Vec b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
static Vec unit(Vec a) { return scale(a, 1 / sqrt(dot(a, a))); }

typedef struct {
  Vec centre;
  double radius;
  Vec colour;
  double mirror;
} Sphere;

// The floor, and a ball for each ISA.
static const Sphere scene[] = {
    {{0, -1000, 0}, 1000, {0.30, 0.30, 0.30}, 0.10},
    {{-3.3, 0.7, 5.4}, 0.7, {1.0, 0.25, 0.2}, 0.15},
    {{-1.9, 0.9, 6.4}, 0.9, {1.0, 0.75, 0.2}, 0.15},
    {{0.0, 1.3, 7.6}, 1.3, {0.95, 0.95, 1.0}, 0.35},
    {{1.9, 0.9, 6.4}, 0.9, {0.3, 0.9, 0.4}, 0.15},
    {{3.3, 0.7, 5.4}, 0.7, {0.3, 0.5, 1.0}, 0.15},
};

static const Sphere *nearest(Vec from, Vec towards, double *distance) {
  const Sphere *hit = NULL;
  *distance = INFINITY;
  for (const Sphere *s = scene; s < scene + sizeof scene / sizeof *scene; s++) {
    Vec offset = add(from, scale(s->centre, -1));
    double b = dot(offset, towards), square = b * b - dot(offset, offset) + s->radius * s->radius;
    double t = square > 0 ? -b - sqrt(square) : 0;
    if (t > 1e-6 && t < *distance) *distance = t, hit = s;
  }
  return hit;
}

static Vec trace(Vec from, Vec towards, int bounces) {
  const Vec night = {0, 0, 0.01}, sun = unit((Vec){-0.5, 0.8, -0.6});
  double distance, unused;
  const Sphere *s = nearest(from, towards, &distance);
  if (!s) return night;
  Vec point = add(from, scale(towards, distance)), normal = unit(add(point, scale(s->centre, -1)));
  Vec reflected = add(towards, scale(normal, -2 * dot(towards, normal)));
  double light = nearest(point, sun, &unused) ? 0 : fmax(0, dot(normal, sun));
  bool dark_tile = s == scene && sin(point.x * 1.6) * cos(point.z * 1.6) < 0;
  Vec colour = scale(s->colour, (0.06 + light) * (dark_tile ? 0.15 : 1));
  if (bounces > 0) colour = mix(colour, trace(point, reflected, bounces - 1), s->mirror);
  colour = add(colour, scale((Vec){1, 1, 1}, light * pow(fmax(0, dot(reflected, sun)), 40)));
  return s == scene ? mix(night, colour, exp(-distance * distance / 90)) : colour;
}

static Vec image[HEIGHT][WIDTH];
static atomic_int next_row;

static void *render_rows(void *unused) {
  for (int y; (y = next_row++) < HEIGHT;)
    for (int x = 0; x < WIDTH; x++)
      for (int i = 0; i < SAMPLES * SAMPLES; i++) {
        double u = x + (i % SAMPLES + 0.5) / SAMPLES, v = y + (i / SAMPLES + 0.5) / SAMPLES;
        Vec towards = unit((Vec){u - WIDTH / 2, HEIGHT / 3 - v, WIDTH * 0.62});
        image[y][x] = add(image[y][x], scale(trace((Vec){0, 1.7, 0}, towards, BOUNCES), 1.0 / (SAMPLES * SAMPLES)));
      }
  return unused;
}

static int level(double light, int top) { return (int)lround(pow(fmin(light, 1), 1 / 2.2) * top); }

// Each character is two pixels, one above the other.
static void print_image(bool in_colour) {
  for (int y = 0; y < HEIGHT; y += 2) {
    for (int x = 0; x < WIDTH; x++) {
      Vec a = image[y][x], b = image[y + 1][x];
      if (in_colour)
        printf("\033[38;2;%d;%d;%d;48;2;%d;%d;%dm▀", level(a.x, 255), level(a.y, 255), level(a.z, 255),
               level(b.x, 255), level(b.y, 255), level(b.z, 255));
      else
        putchar("  .:-=+*#%@"[level(dot(add(a, b), (Vec){0.2, 0.25, 0.15}), 10)]);
    }
    puts(in_colour ? "\033[0m" : "");
  }
}

int main(int argc, char **argv) {
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++)
    if (pthread_create(&threads[i], NULL, render_rows, NULL) != 0) return 1;
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
  print_image(argc > 1 && strcmp(argv[1], "--colour") == 0);

  uint64_t hash = 0xcbf29ce484222325; // FNV-1a
  for (size_t i = 0; i < sizeof image; i++) hash = (hash ^ ((unsigned char *)image)[i]) * 0x100000001b3;
  printf("pixels %016" PRIx64 "\n", hash);
  return 0;
}
