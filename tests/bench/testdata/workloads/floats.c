/* Gravity between a few bodies, a matrix product, heat spreading over a plate, and the Mandelbrot set. */
#include <math.h>

#include "work.h"

enum { BODIES = 16, SIDE = 96 };

static struct body {
  double at[3], speed[3], mass;
} bodies[BODIES];
static double left[SIDE][SIDE], right[SIDE][SIDE], product[SIDE][SIDE];
static float plate[2][SIDE][SIDE];

static void attract(double step) {
  for (int i = 0; i < BODIES; i++)
    for (int j = i + 1; j < BODIES; j++) {
      double apart[3], squared = 0.01;
      for (int k = 0; k < 3; k++) apart[k] = bodies[i].at[k] - bodies[j].at[k], squared += apart[k] * apart[k];
      double pull = step / (squared * sqrt(squared));
      for (int k = 0; k < 3; k++) {
        bodies[i].speed[k] -= apart[k] * bodies[j].mass * pull;
        bodies[j].speed[k] += apart[k] * bodies[i].mass * pull;
      }
    }
  for (int i = 0; i < BODIES; i++)
    for (int k = 0; k < 3; k++) bodies[i].at[k] += step * bodies[i].speed[k];
}

static void multiply(void) {
  for (int i = 0; i < SIDE; i++)
    for (int k = 0; k < SIDE; k++)
      for (int j = 0; j < SIDE; j++) product[i][j] += left[i][k] * right[k][j];
}

static void spread(float to[SIDE][SIDE], float from[SIDE][SIDE]) {
  for (int i = 1; i < SIDE - 1; i++)
    for (int j = 1; j < SIDE - 1; j++) to[i][j] = 0.25f * (from[i - 1][j] + from[i + 1][j] + from[i][j - 1] + from[i][j + 1]);
}

static uint32_t escapes(double shift) {
  uint32_t steps = 0;
  for (double y = -1; y < 1; y += 1.0 / 32)
    for (double x = shift - 2; x < 0.5; x += 1.0 / 32) {
      double re = 0, im = 0;
      for (int left = 200; left && re * re + im * im < 4; left--, steps++) {
        double next = re * re - im * im + x;
        im = 2 * re * im + y, re = next;
      }
    }
  return steps;
}

uint32_t work(int scale) {
  uint32_t state = 1, sum = 0;
  for (int i = 0; i < BODIES; i++) {
    bodies[i].mass = 1 + i;
    for (int k = 0; k < 3; k++) bodies[i].at[k] = next_random(&state) % 1000 / 50.0;
  }
  for (int i = 0; i < SIDE; i++)
    for (int j = 0; j < SIDE; j++) {
      left[i][j] = next_random(&state) % 100 / 100.0, right[i][j] = next_random(&state) % 100 / 100.0;
      plate[0][i][j] = plate[1][i][j] = 1 + next_random(&state) % 100;
    }
  for (int round = 0; round < scale; round++) {
    for (int step = 0; step < 2000; step++) attract(0.001);
    for (int step = 0; step < 5; step++) multiply();
    for (int step = 0; step < 400; step++) spread(plate[step & 1], plate[~step & 1]);
    sum = mix(sum, escapes(round / 1000.0));
    sum = mix(sum, (uint32_t)fabs(bodies[0].at[0] * 1000) + (uint32_t)product[round % SIDE][7] + (uint32_t)(plate[0][40][40] * 1000));
  }
  return sum;
}
