/* What clang calls for * and / on _Complex values, and for __builtin_powi.
   Infinities follow Annex G of the C standard: a value with one infinite part is
   infinite, even if the other part is NaN. */
#include <math.h>

static double direction(double x)
{
	return copysign(isinf(x) ? 1 : 0, x);
}

static double nan_to_zero(double x)
{
	return isnan(x) ? copysign(0, x) : x;
}

/* (a+bi)(c+di), for when the plain formula gave NaN in both parts. */
static double _Complex infinite_product(double a, double b, double c, double d, int overflowed)
{
	int left = isinf(a) || isinf(b), right = isinf(c) || isinf(d);
	if (!left && !right && !overflowed)
		return __builtin_complex((double)NAN, (double)NAN);
	a = left ? direction(a) : nan_to_zero(a);
	b = left ? direction(b) : nan_to_zero(b);
	c = right ? direction(c) : nan_to_zero(c);
	d = right ? direction(d) : nan_to_zero(d);
	return __builtin_complex(INFINITY * (a * c - b * d), INFINITY * (a * d + b * c));
}

#define MULTIPLY(name, T)                                                         \
	T _Complex name(T a, T b, T c, T d)                                       \
	{                                                                         \
		T ac = a * c, bd = b * d, ad = a * d, bc = b * c;                 \
		if (!isnan(ac - bd) || !isnan(ad + bc))                           \
			return __builtin_complex(ac - bd, ad + bc);               \
		int overflowed = isinf(ac) || isinf(bd) || isinf(ad) || isinf(bc); \
		return infinite_product(a, b, c, d, overflowed);                  \
	}

MULTIPLY(__muldc3, double)
MULTIPLY(__mulsc3, float)

/* The exponent that brings the larger of two parts near 1. */
static int exponent(double x, double y)
{
	double larger = fmax(fabs(x), fabs(y));
	return isfinite(larger) && larger != 0 ? ilogb(larger) : 0;
}

double _Complex __divdc3(double a, double b, double c, double d)
{
	int up = exponent(a, b), down = exponent(c, d);
	a = scalbn(a, -up);
	b = scalbn(b, -up);
	c = scalbn(c, -down);
	d = scalbn(d, -down);
	double norm = c * c + d * d;
	double re = scalbn((a * c + b * d) / norm, up - down);
	double im = scalbn((b * c - a * d) / norm, up - down);
	if (!isnan(re) || !isnan(im))
		return __builtin_complex(re, im);

	double size = NAN;
	if (norm == 0 && !(isnan(a) && isnan(b))) {
		size = copysign(INFINITY, c);
		return __builtin_complex(size * a, size * b);
	}
	if ((isinf(a) || isinf(b)) && isfinite(c) && isfinite(d)) {
		a = direction(a);
		b = direction(b);
		size = INFINITY;
	} else if ((isinf(c) || isinf(d)) && isfinite(a) && isfinite(b)) {
		c = direction(c);
		d = direction(d);
		size = 0;
	}
	return __builtin_complex(size * (a * c + b * d), size * (b * c - a * d));
}

float _Complex __divsc3(float a, float b, float c, float d)
{
	return __divdc3(a, b, c, d);
}

#define POWER(name, T)                                                  \
	T name(T x, int n)                                              \
	{                                                               \
		T result = 1;                                           \
		for (unsigned left = n < 0 ? -(unsigned)n : (unsigned)n; left; left >>= 1, x *= x) \
			if (left & 1)                                   \
				result *= x;                            \
		return n < 0 ? 1 / result : result;                     \
	}

POWER(__powidf2, double)
POWER(__powisf2, float)
