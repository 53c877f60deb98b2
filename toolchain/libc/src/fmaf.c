/* fmaf. musl's rounds twice where the result is subnormal. */
#include <math.h>
#include <stdint.h>

/* The product is exact as a double. If the sum is not, it moves to the neighbor whose last
   bit is set, which is never a tie between two floats. */
float fmaf(float x, float y, float z)
{
	double product = (double)x * y;
	union {
		double value;
		uint64_t bits;
	} sum = {product + z};
	double added = sum.value - product, error = (product - (sum.value - added)) + (z - added);
	if (isfinite(sum.value) && error != 0 && !(sum.bits & 1))
		sum.bits += (error < 0) == (sum.value < 0) ? 1 : -1;
	return sum.value;
}
