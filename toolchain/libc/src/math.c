/* The maths that is one operation of the portable machine, or a few with no branch.
   Weak, so that a program may define one of these and still use the others. */
#include <math.h>

#define DEFINE(T, f, SMALLEST_WITHOUT_FRACTION)                                                      \
	weak T sqrt##f(T x) { return __builtin_sqrt##f(x); }                                         \
	weak T fabs##f(T x) { return __builtin_fabs##f(x); }                                         \
	weak T copysign##f(T x, T sign) { return __builtin_copysign##f(x, sign); }                   \
                                                                                                     \
	/* Adding a number too large to have a fraction rounds to the nearest integer. */            \
	static T nearest##f(T x)                                                                     \
	{                                                                                            \
		T shift = __builtin_copysign##f(SMALLEST_WITHOUT_FRACTION, x);                       \
		return x + shift - shift;                                                            \
	}                                                                                            \
                                                                                                     \
	static T rounded##f(T x, T integer)                                                          \
	{                                                                                            \
		return __builtin_fabs##f(x) < SMALLEST_WITHOUT_FRACTION ? __builtin_copysign##f(integer, x) : x; \
	}                                                                                            \
                                                                                                     \
	static T down##f(T x) { return nearest##f(x) - (nearest##f(x) > x); }                        \
                                                                                                     \
	weak T rint##f(T x) { return rounded##f(x, nearest##f(x)); }                                 \
	weak T floor##f(T x) { return rounded##f(x, down##f(x)); }                                   \
	weak T ceil##f(T x) { return rounded##f(x, down##f(-x)); }                                   \
	weak T trunc##f(T x) { return rounded##f(x, down##f(__builtin_fabs##f(x))); }

DEFINE(double, , 0x1p52)
DEFINE(float, f, 0x1p23f)
