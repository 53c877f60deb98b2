/* The routines that llc and clang call where an ISA has no instruction. Each image has a copy, which must validate: so
 * none takes a pointer. */

#ifdef PNACL_RUNTIME /* translated code copies memory itself */
typedef unsigned char chunk __attribute__((vector_size(16), aligned(1), may_alias));

void *memcpy(void *to, const void *from, size_t size) {
  unsigned char *t = to;
  const unsigned char *f = from;
  for (; size >= sizeof(chunk); size -= sizeof(chunk), t += sizeof(chunk), f += sizeof(chunk))
    *(chunk *)t = *(const chunk *)f;
  while (size--) *t++ = *f++;
  return to;
}

void *memmove(void *to, const void *from, size_t size) {
  if ((word)to - (word)from >= size) return memcpy(to, from, size); /* it copies upwards */
  while (size--) ((char *)to)[size] = ((const char *)from)[size];
  return to;
}

void *memset(void *to, int byte, size_t size) {
  unsigned char *t = to;
  for (; size >= sizeof(chunk); size -= sizeof(chunk), t += sizeof(chunk))
    *(chunk *)t = (chunk){0} + (unsigned char)byte;
  while (size--) *t++ = byte;
  return to;
}
#endif

#ifdef __arm__
#define HELPER_NAME(generic, arm) __asm__(#arm) __attribute__((pcs("aapcs")))
#else
#define HELPER_NAME(generic, arm) __asm__(#generic)
#endif
#define HELPER(type, generic, arm, parameters)                                                     \
  type helper##generic parameters HELPER_NAME(generic, arm);                                       \
  type helper##generic parameters

/* Shifts of two words, which llc calls when it optimizes for size. */
enum { WORD_BITS = 8 * sizeof(word) };
#if IS_64_BIT
typedef unsigned __int128 pair;
#define SHIFT(name, arm) HELPER(pair, __##name##ti3, arm, (pair x, int count))
#else
typedef uint64_t pair;
#define SHIFT(name, arm) HELPER(pair, __##name##di3, arm, (pair x, int count))
#endif

static pair join(word high, word low) { return (pair)high << WORD_BITS | low; }

static pair shift_right(pair x, unsigned count, word fill) {
  word high = x >> WORD_BITS, low = x;
  if (count & WORD_BITS) low = high, high = fill;
  count %= WORD_BITS;
  if (count == 0) return join(high, low);
  return join(fill << (WORD_BITS - count) | high >> count, high << (WORD_BITS - count) | low >> count);
}

SHIFT(lshr, __aeabi_llsr) { return shift_right(x, count, 0); }
SHIFT(ashr, __aeabi_lasr) { return shift_right(x, count, -(word)(x >> (2 * WORD_BITS - 1))); }
SHIFT(ashl, __aeabi_llsl) {
  word high = x >> WORD_BITS, low = x;
  if (count & WORD_BITS) high = low, low = 0;
  count &= WORD_BITS - 1;
  return count ? join(high << count | low >> (WORD_BITS - count), low << count) : join(high, low);
}

#if !IS_64_BIT

#ifdef __arm__
/* ARMv7-A need not have integer division. A double's quotient of two words is never rounded up to the next integer. */
HELPER(uint32_t, __udivsi3, __aeabi_uidiv, (uint32_t a, uint32_t b)) { return (double)a / b; }
HELPER(int32_t, __divsi3, __aeabi_idiv, (int32_t a, int32_t b)) { return (double)a / b; }

/* These also return the remainder, in the second register. */
HELPER(uint64_t, __udivmodsi4, __aeabi_uidivmod, (uint32_t a, uint32_t b)) {
  uint32_t quotient = helper__udivsi3(a, b);
  return join(a - quotient * b, quotient);
}

HELPER(uint64_t, __divmodsi4, __aeabi_idivmod, (int32_t a, int32_t b)) {
  uint32_t quotient = helper__divsi3(a, b);
  return join(a - quotient * b, quotient);
}
#endif

/* Divides high:low by a larger divisor. */
static uint32_t divide_pair(uint32_t high, uint32_t low, uint32_t divisor) {
#ifdef __i386__
  __asm__("div %2" : "+a"(low), "+d"(high) : "r"(divisor));
  return low;
#else
  /* Long division in base 65536: each guessed digit is at most two too large. */
  int shift = __builtin_clz(divisor);
  uint64_t dividend = join(high, low) << shift;
  uint32_t rest = dividend >> 32, quotient = 0;
  divisor <<= shift;
  for (int position = 16; position >= 0; position -= 16) {
    uint64_t part = (uint64_t)rest << 16 | ((uint32_t)dividend >> position & 0xffff);
    uint32_t digit = rest / (divisor >> 16);
    while ((uint64_t)digit * divisor > part) digit--;
    rest = part - (uint64_t)digit * divisor;
    quotient = quotient << 16 | digit;
  }
  return quotient;
#endif
}

/* ARM returns this in four registers, as its ABI's division must. */
typedef uint64_t quotient_and_rest __attribute__((vector_size(16)));
#define INLINE static inline __attribute__((always_inline))

/* Translated code has already trapped a zero divisor. */
INLINE quotient_and_rest divide(uint64_t a, uint64_t b) {
  uint32_t high = a >> 32, divisor = b;
  uint64_t quotient;
  if ((a | b) >> 32 == 0) {
    quotient = (uint32_t)a / divisor;
  } else if (b >> 32 == 0) {
    quotient = join(high / divisor, divide_pair(high % divisor, a, divisor));
  } else {
    /* The divisor's top 32 bits give an estimate that is right or one too large. */
    int shift = __builtin_clz(b >> 32);
    quotient = divide_pair(high >> 1, a >> 1, b << shift >> 32) >> (31 - shift);
    quotient -= quotient != 0;
    quotient += a - quotient * b >= b;
  }
  return (quotient_and_rest){quotient, a - quotient * b};
}

static uint64_t negated_if(bool negative, uint64_t x) { return negative ? -x : x; }

INLINE quotient_and_rest divide_signed(int64_t a, int64_t b) {
  quotient_and_rest sizes = divide(negated_if(a < 0, a), negated_if(b < 0, b));
  return (quotient_and_rest){negated_if((a ^ b) < 0, sizes[0]), negated_if(a < 0, sizes[1])};
}

#ifdef __arm__
HELPER(quotient_and_rest, __udivmoddi4, __aeabi_uldivmod, (uint64_t a, uint64_t b)) { return divide(a, b); }
HELPER(quotient_and_rest, __divmoddi4, __aeabi_ldivmod, (int64_t a, int64_t b)) { return divide_signed(a, b); }
#else
uint64_t __udivdi3(uint64_t a, uint64_t b) { return divide(a, b)[0]; }
uint64_t __umoddi3(uint64_t a, uint64_t b) { return divide(a, b)[1]; }
int64_t __divdi3(int64_t a, int64_t b) { return divide_signed(a, b)[0]; }
int64_t __moddi3(int64_t a, int64_t b) { return divide_signed(a, b)[1]; }
#endif

/* Both halves convert exactly, so their sum is the only rounding. */
HELPER(double, __floatundidf, __aeabi_ul2d, (uint64_t x)) {
  return (uint32_t)(x >> 32) * 0x1p32 + (uint32_t)x;
}

HELPER(double, __floatdidf, __aeabi_l2d, (int64_t x)) {
  return (int32_t)(x >> 32) * 0x1p32 + (uint32_t)x;
}

/* Bits that a double would round away fold into one that it keeps, so again there is one rounding. */
HELPER(float, __floatundisf, __aeabi_ul2f, (uint64_t x)) {
  if (x >> 53 && x & 0x7ff) x = (x & ~0x7ffull) | 0x800;
  return helper__floatundidf(x);
}

HELPER(float, __floatdisf, __aeabi_l2f, (int64_t x)) {
  float size = helper__floatundisf(negated_if(x < 0, x));
  return x < 0 ? -size : size;
}

/* These saturate and take NaN to 0, as the portable machine does. */
HELPER(uint64_t, __fixunsdfdi, __aeabi_d2ulz, (double x)) {
  if (!(x >= 1)) return 0;
  if (x >= 0x1p64) return UINT64_MAX;
  uint64_t bits = __builtin_bit_cast(uint64_t, x);
  return (bits << 11 | 1ull << 63) >> (1023 + 63 - (bits >> 52));
}

HELPER(int64_t, __fixdfdi, __aeabi_d2lz, (double x)) {
  if (x >= 0x1p63) return INT64_MAX;
  return x <= -0x1p63 ? INT64_MIN : negated_if(x < 0, helper__fixunsdfdi(__builtin_fabs(x)));
}

HELPER(int64_t, __fixsfdi, __aeabi_f2lz, (float x)) { return helper__fixdfdi(x); }
HELPER(uint64_t, __fixunssfdi, __aeabi_f2ulz, (float x)) { return helper__fixunsdfdi(x); }

#endif
