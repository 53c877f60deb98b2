/* TomsFastMath, whose numbers have as many digits as they need, so that a secret decides nearly every loop and index.
   It divides the secret by a public number (-DDIVIDE), or raises 2 to it by a Montgomery ladder. */
#include <tfm.h>

#include "real.h"

static void set(fp_int *number, const void *bytes, size_t size) {
  fp_zero(number);
  memcpy(number->dp, bytes, size);
  number->used = size / sizeof(fp_digit);
}

int main(void) {
  static const uint32_t prime[] = {-1, -1, -1, 0x7fffffff}, two[] = {2};
  static fp_int key, modulus, other, answer;
  set(&modulus, prime, sizeof prime);
#ifdef DIVIDE
  static SECRET uint8_t secret[32];
#else
  static SECRET uint8_t secret[4];
#endif
  if (!get(secret, sizeof secret)) return 1;
  set(&key, secret, sizeof secret);
  pnacl_loop_bound(FP_SIZE);
#ifdef DIVIDE
  fp_clamp(&key);
  fp_div(&key, &modulus, &other, &answer);
  if (!put(other.dp, 20)) return 1;
#else
  set(&other, two, sizeof two);
  fp_exptmod(&other, &key, &modulus, &answer);
#endif
  return !put(answer.dp, 16);
}
