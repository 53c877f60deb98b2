#include <arm_neon.h>
#include <emmintrin.h>
#include <stdio.h>

int main(void) {
  int sum = _mm_cvtsi128_si32(_mm_add_epi32(_mm_set1_epi32(3), _mm_set1_epi32(4)));
  printf("%d %d\n", sum, vaddvq_s32(vdupq_n_s32(3)));
}
