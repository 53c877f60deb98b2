/* For cpu.c. */
#include <cpuid.h>

enum { EAX, EBX, ECX, EDX };

static bool cpuid_bit(unsigned leaf, unsigned subleaf, int which, int bit) {
  unsigned r[4];
  return __get_cpuid_count(leaf, subleaf, r + EAX, r + EBX, r + ECX, r + EDX) && r[which] >> bit & 1;
}

/* Wider or more registers are of use only if the kernel saves them. */
static bool kernel_saves(unsigned states) {
  enum { HAS_XGETBV = 27 };
  unsigned saved = 0;
  if (cpuid_bit(1, 0, ECX, HAS_XGETBV)) __asm__ volatile("xgetbv" : "=a"(saved) : "c"(0) : "edx");
  return (saved & states) == states;
}

#define BASIC(bit) cpuid_bit(1, 0, ECX, bit)
#define STRUCTURED(which, bit) cpuid_bit(7, 0, which, bit)
#define EXTENDED(bit) cpuid_bit(0x80000001, 0, ECX, bit)

#define CPU_FEATURES(X)                                                                            \
  X("sse3", BASIC(0)) X("ssse3", BASIC(9)) X("cx16", BASIC(13)) X("sse4.1", BASIC(19))             \
  X("sse4.2", BASIC(20)) X("movbe", BASIC(22)) X("popcnt", BASIC(23)) X("lzcnt", EXTENDED(5))      \
  X("avx", BASIC(28) && kernel_saves(0x6))                                                         \
  X("bmi", STRUCTURED(EBX, 3)) X("avx2", STRUCTURED(EBX, 5)) X("bmi2", STRUCTURED(EBX, 8))         \
  X("avx512f", STRUCTURED(EBX, 16) && kernel_saves(0xe6)) X("avx512dq", STRUCTURED(EBX, 17))       \
  X("avx512cd", STRUCTURED(EBX, 28)) X("avx512bw", STRUCTURED(EBX, 30))                            \
  X("avx512vl", STRUCTURED(EBX, 31))
