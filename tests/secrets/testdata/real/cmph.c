/* CMPH's square-and-multiply, which goes on until the exponent is used up. */
#include "miller_rabin.c"
#include "real.h"

int main(void) {
  static SECRET uint64_t exponent;
  static volatile uint64_t base = 2, modulus = 4294967291u;
  if (!get(&exponent, 8)) return 1;
  uint64_t power = int_pow(base, exponent, modulus);
  return !put(&power, 8);
}
