#include "shapes.h"

void throw_error(int code) { throw code; }

int catching(visitor v) {
  try {
    return v(0, nullptr);
  } catch (int code) {
    return code;
  }
}
