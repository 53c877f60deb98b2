/* For each pair of operands on its input, writes the results of the operations that some ISA leaves to a helper routine. */
#include <stdint.h>
#include <stdio.h>

#define AS(type, value) __builtin_bit_cast(type, value)
#define OPERATION(name, result)                                                                    \
  __attribute__((noinline)) static uint64_t name(uint64_t a, uint64_t b) { return (void)b, result; }

OPERATION(unsigned_quotient, a / b)
OPERATION(unsigned_remainder, a % b)
OPERATION(signed_quotient, (int64_t)a / (int64_t)b)
OPERATION(signed_remainder, (int64_t)a % (int64_t)b)
OPERATION(shift_left, a << b % 64)
OPERATION(shift_right, a >> b % 64)
OPERATION(shift_sign, (int64_t)a >> b % 64)
OPERATION(unsigned_to_double, AS(uint64_t, (double)a))
OPERATION(signed_to_double, AS(uint64_t, (double)(int64_t)a))
OPERATION(unsigned_to_float, AS(uint32_t, (float)a))
OPERATION(signed_to_float, AS(uint32_t, (float)(int64_t)a))
OPERATION(double_to_unsigned, (uint64_t)AS(double, a))
OPERATION(double_to_signed, (int64_t)AS(double, a))
OPERATION(float_to_unsigned, (uint64_t)AS(float, (uint32_t)a))
OPERATION(float_to_signed, (int64_t)AS(float, (uint32_t)a))

static uint64_t (*const volatile operations[])(uint64_t, uint64_t) = {
    unsigned_quotient, unsigned_remainder, signed_quotient, signed_remainder, shift_left,
    shift_right, shift_sign, unsigned_to_double, signed_to_double, unsigned_to_float,
    signed_to_float, double_to_unsigned, double_to_signed, float_to_unsigned, float_to_signed,
};

int main(void) {
  for (uint64_t pair[2], results[sizeof operations / sizeof *operations]; fread(pair, sizeof pair, 1, stdin);) {
    for (unsigned i = 0; i < sizeof operations / sizeof *operations; i++) results[i] = operations[i](pair[0], pair[1]);
    fwrite(results, sizeof results, 1, stdout);
  }
}
