/* Stands in for a translated program. For each pair of operands on its input, it writes the
 * results of the operations that some ISA leaves to the runtime's helpers. */
#define PNACL_RUNTIME
#include "../runtime/services.h"
#include <stdint.h>

#define INDEX(name, parameters) SERVICE_##name,
enum { PNACL_SERVICES(INDEX) };
extern void *const pnacl_services[];
__asm__(".globl pnacl_unprobed_size; .set pnacl_unprobed_size, 0");

enum { RECORD = 0x10000 };
#define CALL(name, fd, size) ((int (*)(int, int, int))pnacl_services[SERVICE_##name])(fd, RECORD, size)
#define AS(type, value) __builtin_bit_cast(type, value)
#define OPERATION(name, result)                                                                    \
  __attribute__((noinline)) static uint64_t name(uint64_t a, uint64_t b) { return (void)b, result; }

/* Without the x87, llc cannot compile these conversions at all, so the translator calls the helpers. */
#ifdef __i386__
float __floatundisf(uint64_t);
uint64_t __fixunsdfdi(double), __fixunssfdi(float);
int64_t __fixdfdi(double), __fixsfdi(float);
#define CONVERT(type, helper, x) helper(x)
#else
#define CONVERT(type, helper, x) (type)(x)
#endif

OPERATION(unsigned_quotient, a / b)
OPERATION(unsigned_remainder, a % b)
OPERATION(signed_quotient, (int64_t)a / (int64_t)b)
OPERATION(signed_remainder, (int64_t)a % (int64_t)b)
OPERATION(shift_left, a << b % 64)
OPERATION(shift_right, a >> b % 64)
OPERATION(shift_sign, (int64_t)a >> b % 64)
OPERATION(unsigned_to_double, AS(uint64_t, (double)a))
OPERATION(signed_to_double, AS(uint64_t, (double)(int64_t)a))
OPERATION(unsigned_to_float, AS(uint32_t, CONVERT(float, __floatundisf, a)))
OPERATION(signed_to_float, AS(uint32_t, (float)(int64_t)a))
OPERATION(double_to_unsigned, CONVERT(uint64_t, __fixunsdfdi, AS(double, a)))
OPERATION(double_to_signed, CONVERT(int64_t, __fixdfdi, AS(double, a)))
OPERATION(float_to_unsigned, CONVERT(uint64_t, __fixunssfdi, AS(float, (uint32_t)a)))
OPERATION(float_to_signed, CONVERT(int64_t, __fixsfdi, AS(float, (uint32_t)a)))

static uint64_t (*const volatile operations[])(uint64_t, uint64_t) = {
    unsigned_quotient, unsigned_remainder, signed_quotient, signed_remainder, shift_left,
    shift_right, shift_sign, unsigned_to_double, signed_to_double, unsigned_to_float,
    signed_to_float, double_to_unsigned, double_to_signed, float_to_unsigned, float_to_signed,
};

__attribute__((section("pnacl_text"))) static void start(void) {
  volatile uint64_t *record = (uint64_t *)RECORD;
  unsigned count = sizeof operations / sizeof *operations;
  while (CALL(read, 0, 16) == 16) {
    uint64_t a = record[0], b = record[1];
    for (unsigned i = 0; i < count; i++) record[i] = operations[i](a, b);
    CALL(write, 1, 8 * count);
  }
}

const struct {
  uint32_t version, function_count, data_size, readonly_end, data_end, exports;
  void (*start)(void), (*thread_main)(uint32_t), (*call)(uint32_t);
  const void *data, *functions;
} pnacl_program = {.start = start, .readonly_end = 0x10000, .data_end = 0x20000};
