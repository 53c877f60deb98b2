/* WebAssembly's 128-bit SIMD on the portable machine's vectors. clang's header is mostly generic vector code. This
   one gives it the same for each builtin that stands for an instruction of WebAssembly. */
#ifndef _PNACL_WASM_SIMD128_H
#define _PNACL_WASM_SIMD128_H

#define __V(name, lane, bytes) typedef lane __pv_##name __attribute__((__vector_size__(bytes)));
__V(i8x16, signed char, 16) __V(i16x8, short, 16) __V(i32x4, int, 16) __V(i64x2, long long, 16)
__V(u8x16, unsigned char, 16) __V(u16x8, unsigned short, 16) __V(u32x4, unsigned, 16)
__V(f32x4, float, 16) __V(f64x2, double, 16) __V(i32x2, int, 8) __V(u32x2, unsigned, 8)
__V(i16x16, short, 32) __V(u16x16, unsigned short, 32) __V(i32x8, int, 32) __V(u32x8, unsigned, 32)
#undef __V

#define __PV_INLINE static __inline__ __attribute__((__always_inline__, __nodebug__))
#define __PV_AS(type, v) __builtin_convertvector(v, __pv_##type)
#define __PV_SELECT(mask, a, b) \
	((__typeof__(a))(((__pv_i32x4)(mask) & (__pv_i32x4)(a)) | (~(__pv_i32x4)(mask) & (__pv_i32x4)(b))))
#define __PV_CLAMP(type, v, low, high) \
	__builtin_elementwise_min(__builtin_elementwise_max(v, __PV_ZERO(type) + (low)), __PV_ZERO(type) + (high))
#define __PV_ZERO(type) (__extension__(__pv_##type){0})
#define __PV_0_TO_7 0, 1, 2, 3, 4, 5, 6, 7
#define __PV_0_TO_15 __PV_0_TO_7, 8, 9, 10, 11, 12, 13, 14, 15
#define __PV_PAIRS_8(v) (__builtin_shufflevector(v, v, 0, 2, 4, 6) + __builtin_shufflevector(v, v, 1, 3, 5, 7))
#define __PV_PAIRS_16(v) \
	(__builtin_shufflevector(v, v, 0, 2, 4, 6, 8, 10, 12, 14) + __builtin_shufflevector(v, v, 1, 3, 5, 7, 9, 11, 13, 15))

#define __PV_INTEGERS(type, lanes, bits)                                                          \
	__PV_INLINE unsigned __pv_bitmask_##type(__pv_##type __a)                                 \
	{                                                                                         \
		typedef __typeof__(__PV_TRUTH) __signs __attribute__((__ext_vector_type__(lanes))); \
		return __builtin_bit_cast(bits, __builtin_convertvector(__a < 0, __signs)) & ((1 << lanes) - 1); \
	}                                                                                         \
	__PV_INLINE int __pv_all_true_##type(__pv_##type __a) { return !__pv_bitmask_##type((__pv_##type)(__a == 0)); }
#ifdef __cplusplus
#define __PV_TRUTH false
#else
#define __PV_TRUTH (_Bool)0
#endif
__PV_INTEGERS(i8x16, 16, unsigned short)
__PV_INTEGERS(i16x8, 8, unsigned char)
__PV_INTEGERS(i32x4, 4, unsigned char)
__PV_INTEGERS(i64x2, 2, unsigned char)

/* min and max give NaN if either lane is one, and take -0 to be less than 0. */
#define __PV_FLOATS(type)                                                                              \
	__PV_INLINE __pv_##type __pv_pmin_##type(__pv_##type __a, __pv_##type __b) { return __PV_SELECT(__b < __a, __b, __a); } \
	__PV_INLINE __pv_##type __pv_pmax_##type(__pv_##type __a, __pv_##type __b) { return __PV_SELECT(__a < __b, __b, __a); } \
	__PV_INLINE __pv_##type __pv_min_##type(__pv_##type __a, __pv_##type __b)                      \
	{                                                                                              \
		__pv_i32x4 __least = (__pv_i32x4)__pv_pmin_##type(__a, __b) | (__pv_i32x4)__pv_pmin_##type(__b, __a); \
		return __PV_SELECT((__a != __a) | (__b != __b), __PV_ZERO(type) + __builtin_nanf(""), __least); \
	}                                                                                              \
	__PV_INLINE __pv_##type __pv_max_##type(__pv_##type __a, __pv_##type __b)                      \
	{                                                                                              \
		__pv_i32x4 __most = (__pv_i32x4)__pv_pmax_##type(__a, __b) & (__pv_i32x4)__pv_pmax_##type(__b, __a); \
		return __PV_SELECT((__a != __a) | (__b != __b), __PV_ZERO(type) + __builtin_nanf(""), __most); \
	}
__PV_FLOATS(f32x4)
__PV_FLOATS(f64x2)

/* Only lanes in range are converted, since C leaves the others undefined. */
__PV_INLINE __pv_i32x4 __pv_saturate_s(__pv_f32x4 __a)
{
	__pv_i32x4 __high = __a >= 2147483648.0f, __low = __a < -2147483648.0f;
	__pv_i32x4 __rest = __PV_AS(i32x4, (__pv_f32x4)((__pv_i32x4)__a & (__a == __a) & ~(__high | __low)));
	return __rest | (__high & 0x7fffffff) | (__low & ~0x7fffffff);
}

__PV_INLINE __pv_u32x4 __pv_saturate_u(__pv_f32x4 __a)
{
	__pv_i32x4 __high = __a >= 4294967296.0f;
	return __PV_AS(u32x4, (__pv_f32x4)((__pv_i32x4)__a & (__a > 0) & ~__high)) | (__pv_u32x4)__high;
}

__PV_INLINE __pv_f64x2 __pv_within(__pv_f64x2 __a, double __low, double __high)
{
	__a = (__pv_f64x2)((__pv_i64x2)__a & (__pv_i64x2)(__a == __a));
	return __pv_pmin_f64x2(__pv_pmax_f64x2(__a, __PV_ZERO(f64x2) + __low), __PV_ZERO(f64x2) + __high);
}

__PV_INLINE __pv_i8x16 __pv_swizzle(__pv_i8x16 __a, __pv_i8x16 __lanes)
{
	__pv_i8x16 __picked = {0};
	int __i;
#pragma clang loop unroll(full)
	for (__i = 0; __i < 16; __i++)
		__picked[__i] = __a[__lanes[__i] & 15];
	return __picked & (__pv_i8x16)((__pv_u8x16)__lanes < 16);
}

__PV_INLINE __pv_i32x4 __pv_dot_16(__pv_i16x8 __a, __pv_i16x8 __b)
{
	__pv_u32x8 __products = (__pv_u32x8)(__PV_AS(i32x8, __a) * __PV_AS(i32x8, __b));
	return (__pv_i32x4)__PV_PAIRS_8(__products);
}

__PV_INLINE __pv_i16x8 __pv_dot_8(__pv_i8x16 __a, __pv_i8x16 __b)
{
	__pv_u16x16 __products = (__pv_u16x16)(__PV_AS(i16x16, __a) * __PV_AS(i16x16, __b));
	return (__pv_i16x8)__PV_PAIRS_16(__products);
}

#define __PV_PAIRWISE(from, wide, to, lanes)                      \
	__PV_INLINE __pv_##to __pv_pairs_##from(__pv_##from __a)  \
	{                                                         \
		__pv_##wide __all = __PV_AS(wide, __a);           \
		return __PV_PAIRS_##lanes(__all);                 \
	}
__PV_PAIRWISE(i8x16, i16x16, i16x8, 16)
__PV_PAIRWISE(u8x16, u16x16, u16x8, 16)
__PV_PAIRWISE(i16x8, i32x8, i32x4, 8)
__PV_PAIRWISE(u16x8, u32x8, u32x4, 8)

#define __builtin_wasm_any_true_v128(a) (__pv_bitmask_i8x16((__pv_i8x16)((a) != 0)) != 0)
#define __builtin_wasm_bitselect(a, b, mask) __PV_SELECT(mask, a, b)
#define __builtin_wasm_shuffle_i8x16 __builtin_shufflevector
#define __builtin_wasm_swizzle_i8x16 __pv_swizzle
#define __builtin_wasm_abs_i8x16 __builtin_elementwise_abs
#define __builtin_wasm_abs_i16x8 __builtin_elementwise_abs
#define __builtin_wasm_abs_i32x4 __builtin_elementwise_abs
#define __builtin_wasm_abs_i64x2 __builtin_elementwise_abs
#define __builtin_wasm_all_true_i8x16 __pv_all_true_i8x16
#define __builtin_wasm_all_true_i16x8 __pv_all_true_i16x8
#define __builtin_wasm_all_true_i32x4 __pv_all_true_i32x4
#define __builtin_wasm_all_true_i64x2 __pv_all_true_i64x2
#define __builtin_wasm_bitmask_i8x16 __pv_bitmask_i8x16
#define __builtin_wasm_bitmask_i16x8 __pv_bitmask_i16x8
#define __builtin_wasm_bitmask_i32x4 __pv_bitmask_i32x4
#define __builtin_wasm_bitmask_i64x2 __pv_bitmask_i64x2
#define __builtin_wasm_avgr_u_i8x16(a, b) __PV_AS(u8x16, (__PV_AS(u16x16, a) + __PV_AS(u16x16, b) + 1) >> 1)
#define __builtin_wasm_avgr_u_i16x8(a, b) __PV_AS(u16x8, (__PV_AS(u32x8, a) + __PV_AS(u32x8, b) + 1) >> 1)
#define __builtin_wasm_dot_s_i32x4_i16x8 __pv_dot_16
#define __builtin_wasm_q15mulr_sat_s_i16x8(a, b) \
	__PV_AS(i16x8, __PV_CLAMP(i32x8, (__PV_AS(i32x8, a) * __PV_AS(i32x8, b) + 0x4000) >> 15, -32768, 32767))
#define __builtin_wasm_extadd_pairwise_i8x16_s_i16x8 __pv_pairs_i8x16
#define __builtin_wasm_extadd_pairwise_i8x16_u_i16x8 __pv_pairs_u8x16
#define __builtin_wasm_extadd_pairwise_i16x8_s_i32x4 __pv_pairs_i16x8
#define __builtin_wasm_extadd_pairwise_i16x8_u_i32x4 __pv_pairs_u16x8
#define __builtin_wasm_narrow_s_i8x16_i16x8(a, b) \
	__PV_AS(i8x16, __PV_CLAMP(i16x16, __builtin_shufflevector(a, b, __PV_0_TO_15), -128, 127))
#define __builtin_wasm_narrow_u_i8x16_i16x8(a, b) \
	__PV_AS(u8x16, __PV_CLAMP(i16x16, __builtin_shufflevector(a, b, __PV_0_TO_15), 0, 255))
#define __builtin_wasm_narrow_s_i16x8_i32x4(a, b) \
	__PV_AS(i16x8, __PV_CLAMP(i32x8, __builtin_shufflevector(a, b, __PV_0_TO_7), -32768, 32767))
#define __builtin_wasm_narrow_u_i16x8_i32x4(a, b) \
	__PV_AS(u16x8, __PV_CLAMP(i32x8, __builtin_shufflevector(a, b, __PV_0_TO_7), 0, 65535))

#define __builtin_wasm_abs_f32x4 __builtin_elementwise_abs
#define __builtin_wasm_abs_f64x2 __builtin_elementwise_abs
#define __builtin_wasm_sqrt_f32x4 __builtin_elementwise_sqrt
#define __builtin_wasm_sqrt_f64x2 __builtin_elementwise_sqrt
#define __builtin_wasm_ceil_f32x4 __builtin_elementwise_ceil
#define __builtin_wasm_ceil_f64x2 __builtin_elementwise_ceil
#define __builtin_wasm_floor_f32x4 __builtin_elementwise_floor
#define __builtin_wasm_floor_f64x2 __builtin_elementwise_floor
#define __builtin_wasm_trunc_f32x4 __builtin_elementwise_trunc
#define __builtin_wasm_trunc_f64x2 __builtin_elementwise_trunc
#define __builtin_wasm_nearest_f32x4 __builtin_elementwise_rint
#define __builtin_wasm_nearest_f64x2 __builtin_elementwise_rint
#define __builtin_wasm_min_f32x4 __pv_min_f32x4
#define __builtin_wasm_min_f64x2 __pv_min_f64x2
#define __builtin_wasm_max_f32x4 __pv_max_f32x4
#define __builtin_wasm_max_f64x2 __pv_max_f64x2
#define __builtin_wasm_pmin_f32x4 __pv_pmin_f32x4
#define __builtin_wasm_pmin_f64x2 __pv_pmin_f64x2
#define __builtin_wasm_pmax_f32x4 __pv_pmax_f32x4
#define __builtin_wasm_pmax_f64x2 __pv_pmax_f64x2
#define __builtin_wasm_trunc_saturate_s_i32x4_f32x4 __pv_saturate_s
#define __builtin_wasm_trunc_saturate_u_i32x4_f32x4 __pv_saturate_u
#define __builtin_wasm_trunc_sat_s_zero_f64x2_i32x4(a) \
	__builtin_shufflevector(__PV_AS(i32x2, __pv_within(a, -2147483648.0, 2147483647.0)), __PV_ZERO(i32x2), 0, 1, 2, 3)
#define __builtin_wasm_trunc_sat_u_zero_f64x2_i32x4(a) \
	__builtin_shufflevector(__PV_AS(u32x2, __pv_within(a, 0, 4294967295.0)), __PV_ZERO(u32x2), 0, 1, 2, 3)

/* A relaxed operation may give one of several results. Here it gives the same one on every ISA. */
#define __builtin_wasm_relaxed_madd_f32x4(a, b, c) ((a) * (b) + (c))
#define __builtin_wasm_relaxed_madd_f64x2(a, b, c) ((a) * (b) + (c))
#define __builtin_wasm_relaxed_nmadd_f32x4(a, b, c) ((c) - (a) * (b))
#define __builtin_wasm_relaxed_nmadd_f64x2(a, b, c) ((c) - (a) * (b))
#define __builtin_wasm_relaxed_laneselect_i8x16 __builtin_wasm_bitselect
#define __builtin_wasm_relaxed_laneselect_i16x8 __builtin_wasm_bitselect
#define __builtin_wasm_relaxed_laneselect_i32x4 __builtin_wasm_bitselect
#define __builtin_wasm_relaxed_laneselect_i64x2 __builtin_wasm_bitselect
#define __builtin_wasm_relaxed_swizzle_i8x16 __pv_swizzle
#define __builtin_wasm_relaxed_min_f32x4 __pv_pmin_f32x4
#define __builtin_wasm_relaxed_min_f64x2 __pv_pmin_f64x2
#define __builtin_wasm_relaxed_max_f32x4 __pv_pmax_f32x4
#define __builtin_wasm_relaxed_max_f64x2 __pv_pmax_f64x2
#define __builtin_wasm_relaxed_trunc_s_i32x4_f32x4 __pv_saturate_s
#define __builtin_wasm_relaxed_trunc_u_i32x4_f32x4 __pv_saturate_u
#define __builtin_wasm_relaxed_trunc_s_zero_i32x4_f64x2 __builtin_wasm_trunc_sat_s_zero_f64x2_i32x4
#define __builtin_wasm_relaxed_trunc_u_zero_i32x4_f64x2 __builtin_wasm_trunc_sat_u_zero_f64x2_i32x4
#define __builtin_wasm_relaxed_q15mulr_s_i16x8 __builtin_wasm_q15mulr_sat_s_i16x8
#define __builtin_wasm_relaxed_dot_i8x16_i7x16_s_i16x8 __pv_dot_8
#define __builtin_wasm_relaxed_dot_i8x16_i7x16_add_s_i32x4(a, b, c) \
	((__pv_u32x4)__pv_pairs_i16x8(__pv_dot_8(a, b)) + (__pv_u32x4)(c))

/* Its functions then need no feature of the compiler's target. Those on halves still do, and do not compile. */
#pragma push_macro("__target__")
#define __target__(feature)
#include_next <wasm_simd128.h>
#pragma pop_macro("__target__")

#endif
