#include "plugin_host.h"

struct point {
  int x, y;
};

void log_point(const struct point *p);

int scaled_sum(struct point p) {
  if (p.x < 0) log_point(&p);
  return SCALE * (p.x + p.y) + (p.y < 0 ? host_offset() : 0);
}
