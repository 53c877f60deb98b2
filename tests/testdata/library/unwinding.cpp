#include <setjmp.h>
#include <stdexcept>
#include <stdio.h>
#include <stdlib.h>

static jmp_buf landing;
static volatile int after;

extern "C" {
int outside(int);

int jump(int n) { longjmp(landing, n); }

int raise_error(int n) {
  char text[20];
  snprintf(text, sizeof text, "number %d", n);
  throw std::runtime_error(text);
}

int guarded(int n) {
  if (int value = setjmp(landing)) return 100 + value + after;
  if (n) after = outside(n) + 1000;
  return 0;
}

int catching(int n) {
  try {
    after = outside(n) + 1000;
  } catch (const std::runtime_error &error) {
    return 200 + atoi(error.what() + 7) + after;
  }
  return 0;
}
}
