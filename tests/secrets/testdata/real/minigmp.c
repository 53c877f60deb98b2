/* The schoolbook division of mini-gmp, with its assertions, of a secret 512 bits by a public 256. */
#define MINI_GMP_LIMB_TYPE int
#include "mini-gmp.c"
#include "real.h"

int main(void) {
  static SECRET mp_limb_t number[16];
  static mp_limb_t quotient[9], divisor[8] = {-19, -1, -1, -1, -1, -1, -1, 0x7fffffff};
  if (!get(number, sizeof number)) return 1;
  mpn_div_qr(quotient, number, 16, divisor, 8);
  return !put(quotient, sizeof quotient) || !put(number, sizeof divisor);
}
