#include <stdio.h>

int call_from_c(void (*callback)(int), int value) {
  callback(value);
  return puts("the callback returned");
}
