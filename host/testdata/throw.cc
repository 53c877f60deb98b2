#include <stdexcept>

#include "probe.h"

int catching(step f, int x) {
  try {
    return f(x) + 1;
  } catch (const std::runtime_error &) {
    return -x;
  }
}

void throwing(int) { throw std::runtime_error("thrown on purpose"); }
