/* 128-bit division and floating-point conversions, which a pexe may not hold as
   instructions. They mean what the narrower instructions mean: division by zero
   traps, the lowest number over -1 wraps, and conversions to integers saturate. */
#include <stdint.h>

typedef unsigned __int128 u128;
typedef __int128 i128;

#define I128_MAX ((i128)(~(u128)0 >> 1))

static int bit_length(u128 x)
{
	uint64_t high = x >> 64, low = x;
	if (high)
		return 128 - __builtin_clzll(high);
	return low ? 64 - __builtin_clzll(low) : 0;
}

static u128 magnitude(i128 x)
{
	return x < 0 ? -(u128)x : (u128)x;
}

/* One 32-bit digit of long division: *rest:digit over d, whose top bit is set. */
static uint64_t next_digit(uint64_t *rest, uint32_t digit, uint64_t d)
{
	uint64_t d_high = d >> 32, d_low = (uint32_t)d;
	uint64_t q = *rest / d_high, r = *rest - q * d_high;
	while (r >> 32 == 0 && (q >> 32 || q * d_low > (r << 32 | digit))) {
		q--;
		r += d_high;
	}
	*rest = (*rest << 32 | digit) - q * d;
	return q;
}

/* n over d, where the quotient fits 64 bits. */
static uint64_t narrow_quotient(u128 n, uint64_t d)
{
	int shift = __builtin_clzll(d);
	n <<= shift;
	d <<= shift;
	uint64_t rest = n >> 64;
	uint64_t high = next_digit(&rest, n >> 32, d);
	return high << 32 | next_digit(&rest, n, d);
}

u128 __udivti3(u128 n, u128 d)
{
	if (d == 0) {
		/* volatile, or the optimizer would take this branch for dead. */
		volatile uint32_t zero = 0, result = (uint32_t)n / zero;
		return result;
	}
	if (d >> 64 == 0) {
		uint64_t high = n >> 64, low = n, by = d;
		if (high == 0)
			return low / by;
		return (u128)(high / by) << 64 | narrow_quotient((u128)(high % by) << 64 | low, by);
	}
	/* The top 64 bits of d give an estimate that is right or one too large. */
	int dropped = bit_length(d) - 64;
	uint64_t q = narrow_quotient(n >> 1, d >> dropped) >> (dropped - 1);
	q -= q != 0;
	return q + (n - q * d >= d);
}

u128 __umodti3(u128 n, u128 d)
{
	return n - __udivti3(n, d) * d;
}

i128 __divti3(i128 n, i128 d)
{
	u128 q = __udivti3(magnitude(n), magnitude(d));
	return (n < 0) != (d < 0) ? -q : q;
}

i128 __modti3(i128 n, i128 d)
{
	u128 r = __umodti3(magnitude(n), magnitude(d));
	return n < 0 ? -r : r;
}

/* The top 64 bits of x, with the lowest set if any bit below was, so that one
   rounding of the result rounds x. *scale is the power of two taken out. */
static uint64_t sticky_top(u128 x, double *scale)
{
	int dropped = x >> 64 ? bit_length(x) - 64 : 0;
	union { uint64_t bits; double value; } power = {(uint64_t)(1023 + dropped) << 52};
	*scale = power.value;
	u128 top = x >> dropped;
	return (uint64_t)top | (top << dropped != x);
}

double __floatuntidf(u128 x)
{
	double scale, top = sticky_top(x, &scale);
	return top * scale;
}

float __floatuntisf(u128 x)
{
	double scale;
	float top = sticky_top(x, &scale);
	return top * (float)scale;
}

double __floattidf(i128 x)
{
	double m = __floatuntidf(magnitude(x));
	return x < 0 ? -m : m;
}

float __floattisf(i128 x)
{
	float m = __floatuntisf(magnitude(x));
	return x < 0 ? -m : m;
}

u128 __fixunsdfti(double x)
{
	if (!(x >= 1))
		return 0;
	if (x >= 0x1p128)
		return ~(u128)0;
	uint64_t high = x * 0x1p-64;
	return (u128)high << 64 | (uint64_t)(x - high * 0x1p64);
}

i128 __fixdfti(double x)
{
	if (x >= 0x1p127)
		return I128_MAX;
	if (x <= -0x1p127)
		return -I128_MAX - 1;
	return x < 0 ? -__fixunsdfti(-x) : __fixunsdfti(x);
}
