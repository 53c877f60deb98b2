/* IEEE 754 arithmetic in integers, rounded to nearest, for an ISA with no floating-point unit.
 * It is written to be short: both formats unpack to one, and each result is rounded as it is packed. */

struct format {
  int fraction_bits, exponent_bits;
};
#define DOUBLE ((struct format){52, 11})
#define SINGLE ((struct format){23, 8})

/* digits * 2^(exponent - 62). Unpacked, a finite number has bit 62 set. Bit 0 stands for all that was shifted out. */
struct number {
  enum { IS_ZERO, IS_FINITE, IS_INFINITE, IS_NAN } kind;
  bool negative;
  int exponent;
  uint64_t digits;
};
enum { LEADING_BIT = 62 };
#define NOT_A_NUMBER ((struct number){.kind = IS_NAN})

static uint64_t shift_out(uint64_t digits, int count) {
  return count > 63 ? digits != 0 : digits >> count | (digits >> count << count != digits);
}

static struct number normalize(struct number n) {
  if (n.kind != IS_FINITE) return n;
  if (!n.digits) return (struct number){IS_ZERO, n.negative, 0, 0};
  int excess = 63 - __builtin_clzll(n.digits) - LEADING_BIT;
  n.digits = excess > 0 ? shift_out(n.digits, excess) : n.digits << -excess;
  n.exponent += excess;
  return n;
}

static struct number unpack(uint64_t bits, struct format f) {
  int highest = (1 << f.exponent_bits) - 1, exponent = bits >> f.fraction_bits & highest;
  uint64_t one = 1ull << f.fraction_bits, fraction = bits & (one - 1);
  bool negative = bits >> (f.fraction_bits + f.exponent_bits);
  if (exponent == highest) return (struct number){fraction ? IS_NAN : IS_INFINITE, negative, 0, 0};
  uint64_t digits = exponent ? one | fraction : fraction << 1;
  return normalize((struct number){IS_FINITE, negative, exponent - highest / 2, digits << (LEADING_BIT - f.fraction_bits)});
}

static uint64_t pack(struct number n, struct format f) {
  n = normalize(n);
  int highest = (1 << f.exponent_bits) - 1, exponent = n.exponent + highest / 2, spare = LEADING_BIT - f.fraction_bits;
  uint64_t infinity = (uint64_t)highest << f.fraction_bits, sign = (uint64_t)n.negative << (f.fraction_bits + f.exponent_bits);
  if (n.kind == IS_NAN) return infinity | infinity >> 1;
  if (n.kind == IS_ZERO) return sign;
  if (n.kind == IS_INFINITE || exponent >= highest) return sign | infinity;
  if (exponent < 1) n.digits = shift_out(n.digits, 1 - exponent), exponent = 1;
  uint64_t rounded = (n.digits + (1ull << (spare - 1)) - 1 + (n.digits >> spare & 1)) >> spare;
  return sign | (((uint64_t)(exponent - 1) << f.fraction_bits) + rounded); /* the leading bit, and a carry, add to the exponent */
}

/* The sign of |a| - |b|. */
static int compare_sizes(struct number a, struct number b) {
  if (a.kind != b.kind) return a.kind < b.kind ? -1 : 1;
  if (a.exponent != b.exponent) return a.exponent < b.exponent ? -1 : 1;
  return (a.digits > b.digits) - (a.digits < b.digits);
}

static int compare_numbers(struct number a, struct number b, int unordered) {
  if (a.kind == IS_NAN || b.kind == IS_NAN) return unordered;
  if (a.kind == IS_ZERO && b.kind == IS_ZERO) return 0;
  int order = a.negative != b.negative ? 1 : compare_sizes(a, b);
  return a.negative ? -order : order;
}

static struct number sum_of(struct number a, struct number b) {
  if (compare_sizes(a, b) < 0) return sum_of(b, a);
  bool opposed = a.negative != b.negative;
  if (opposed && compare_sizes(a, b) == 0) return (struct number){.kind = a.kind >= IS_INFINITE ? IS_NAN : IS_ZERO};
  if (a.kind != IS_FINITE || b.kind == IS_ZERO) return a;
  uint64_t aligned = shift_out(b.digits, a.exponent - b.exponent);
  a.digits += opposed ? -aligned : aligned;
  return a;
}

static struct number difference_of(struct number a, struct number b) { return b.negative ^= 1, sum_of(a, b); }

static struct number product_of(struct number a, struct number b) {
  if (compare_sizes(a, b) < 0) return product_of(b, a);
  if (a.kind == IS_INFINITE && b.kind == IS_ZERO) return NOT_A_NUMBER;
  uint64_t a1 = a.digits >> 32, a0 = (uint32_t)a.digits, b1 = b.digits >> 32, b0 = (uint32_t)b.digits;
  uint64_t middle = a1 * b0 + a0 * b1 + (a0 * b0 >> 32);
  uint64_t digits = (a1 * b1 + (middle >> 32)) | (a.digits * b.digits != 0);
  return (struct number){a.kind, a.negative != b.negative, a.exponent + b.exponent + 2, digits};
}

static struct number quotient_of(struct number a, struct number b) {
  struct number q = {a.kind, a.negative != b.negative, a.exponent - b.exponent, 0};
  if (a.kind == IS_NAN || b.kind == IS_NAN || (a.kind == b.kind && a.kind != IS_FINITE)) return NOT_A_NUMBER;
  if (b.kind != IS_FINITE) q.kind = b.kind == IS_ZERO ? IS_INFINITE : IS_ZERO;
  if (q.kind != IS_FINITE) return q;
  for (uint64_t bit = 1ull << LEADING_BIT; bit; bit >>= 1, a.digits <<= 1)
    if (a.digits >= b.digits) a.digits -= b.digits, q.digits |= bit;
  q.digits |= a.digits != 0;
  return q;
}

static struct number root_of(struct number a) {
  if (a.negative && a.kind != IS_ZERO) return NOT_A_NUMBER;
  uint64_t rest = a.digits >> (2 - (a.exponent & 1)), root = 0; /* both count in units of 2^-60 */
  for (uint64_t bit = 1ull << 60; bit; bit >>= 1, rest <<= 1)
    if (rest >= 2 * root + bit) rest -= 2 * root + bit, root += bit;
  return (struct number){a.kind, a.negative, a.exponent >> 1, root << 2 | (rest != 0)};
}

/* Towards zero. llc checks the range itself. */
static uint32_t whole_part(struct number n) {
  uint32_t size = n.kind == IS_FINITE && n.exponent >= 0 && n.exponent < 32 ? n.digits >> (LEADING_BIT - n.exponent) : 0;
  return n.negative ? -size : size;
}

static struct number from_integer(int64_t x) { return (struct number){IS_FINITE, x < 0, LEADING_BIT, x < 0 ? -x : x}; }

/* Numbers travel in integer registers, so these take and give their bits. */
#define ARITHMETIC(name, bits, f, operation)                                                       \
  ROUTINE(bits, name, (bits a, bits b)) { return pack(operation(unpack(a, f), unpack(b, f)), f); }
#define COMPARISON(name, bits, f, unordered)                                                       \
  ROUTINE(int, name, (bits a, bits b)) { return compare_numbers(unpack(a, f), unpack(b, f), unordered); }

#define FLOAT_ROUTINES(mode, bits, f, root)                                                        \
  ARITHMETIC(__add##mode##3, bits, f, sum_of)                                                      \
  ARITHMETIC(__sub##mode##3, bits, f, difference_of)                                               \
  ARITHMETIC(__mul##mode##3, bits, f, product_of)                                                  \
  ARITHMETIC(__div##mode##3, bits, f, quotient_of)                                                 \
  COMPARISON(__eq##mode##2, bits, f, 1)                                                            \
  COMPARISON(__ne##mode##2, bits, f, 1)                                                            \
  COMPARISON(__lt##mode##2, bits, f, 1)                                                            \
  COMPARISON(__le##mode##2, bits, f, 1)                                                            \
  COMPARISON(__gt##mode##2, bits, f, -1)                                                           \
  COMPARISON(__ge##mode##2, bits, f, -1)                                                           \
  ROUTINE(int, __unord##mode##2, (bits a, bits b)) { return unpack(a, f).kind == IS_NAN || unpack(b, f).kind == IS_NAN; } \
  ROUTINE(bits, root, (bits a)) { return pack(root_of(unpack(a, f)), f); }                         \
  ROUTINE(int32_t, __fix##mode##si, (bits a)) { return whole_part(unpack(a, f)); }                 \
  ROUTINE(uint32_t, __fixuns##mode##si, (bits a)) { return whole_part(unpack(a, f)); }             \
  ROUTINE(bits, __floatsi##mode, (int32_t x)) { return pack(from_integer(x), f); }                 \
  ROUTINE(bits, __floatunsi##mode, (uint32_t x)) { return pack(from_integer(x), f); }

FLOAT_ROUTINES(df, uint64_t, DOUBLE, sqrt)
FLOAT_ROUTINES(sf, uint32_t, SINGLE, sqrtf)

ROUTINE(uint64_t, __extendsfdf2, (uint32_t a)) { return pack(unpack(a, SINGLE), DOUBLE); }
ROUTINE(uint32_t, __truncdfsf2, (uint64_t a)) { return pack(unpack(a, DOUBLE), SINGLE); }
