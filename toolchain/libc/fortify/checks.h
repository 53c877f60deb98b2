/* What the checks of _FORTIFY_SOURCE share. Each check is an overload of a libc function, which
   clang prefers because it gets the size of a buffer from the caller. The function's address is
   still the unchecked one's. A size that is not known is SIZE_MAX, and its check folds away. */
#ifndef __FORTIFY_CHECKS_H
#define __FORTIFY_CHECKS_H

#if _FORTIFY_SOURCE > 2
#define __FORTIFY_PASS(type) const __attribute__((__pass_dynamic_object_size__(type)))
#define __FORTIFY_SIZE(p, type) __builtin_dynamic_object_size(p, type)
#else
#define __FORTIFY_PASS(type) const __attribute__((__pass_object_size__(type)))
#define __FORTIFY_SIZE(p, type) __builtin_object_size(p, type)
#endif

/* A buffer ends with its whole object. From level 2, a string ends with its member of a struct. */
#define __FORTIFY_OBJECT __FORTIFY_PASS(0)
#define __FORTIFY_MEMBER __FORTIFY_PASS(_FORTIFY_SOURCE > 1)
#define __FORTIFY_OBJECT_SIZE(p) __FORTIFY_SIZE(p, 0)
#define __FORTIFY_MEMBER_SIZE(p) __FORTIFY_SIZE(p, _FORTIFY_SOURCE > 1)

#define __FORTIFY_INLINE extern __inline__ __attribute__((__gnu_inline__, __always_inline__, __artificial__))
#define __FORTIFY __FORTIFY_INLINE __attribute__((__overloadable__))
/* This follows each check once the headers are installed. clang takes a declaration without a prototype, such as
   char *strcpy(), for the latest overload, and accepts it only for the plain function. */
#ifdef __cplusplus
#define __FORTIFY_PLAIN_LAST(name)
#else
#define __FORTIFY_PLAIN_LAST(name) extern __typeof__(*&name) name;
#endif
/* A variadic function cannot be inlined, so libc has it. Each size follows its pointer. */
#define __FORTIFY_IN_LIBC(name) __asm__(name) __attribute__((__overloadable__))
#define __FORTIFY_FORMAT(format, first) __attribute__((__format__(__printf__, format, first)))
/* This keeps clang's warnings about the plain function. */
#define __FORTIFY_LIKE(...) __attribute__((__diagnose_as_builtin__(__VA_ARGS__)))

#define __FORTIFY_UNKNOWN(size) ((size) == __SIZE_MAX__)
#define __FORTIFY_FITS(count, unit, size) \
	(!__FORTIFY_UNKNOWN(size) && (count) > (size) / (unit) ? __chk_fail() : (void)0)
#define __FORTIFY_FITS_OBJECT(p, count, unit) __FORTIFY_FITS(count, unit, __FORTIFY_OBJECT_SIZE(p))
#define __FORTIFY_FITS_MEMBER(p, count) __FORTIFY_FITS(count, sizeof *(p), __FORTIFY_MEMBER_SIZE(p))

#if defined(_GNU_SOURCE) || defined(_BSD_SOURCE)
#define __FORTIFY_BSD
#endif
#if defined(__FORTIFY_BSD) || defined(_XOPEN_SOURCE)
#define __FORTIFY_XOPEN
#endif
#if defined(__FORTIFY_XOPEN) || defined(_POSIX_SOURCE) || defined(_POSIX_C_SOURCE)
#define __FORTIFY_POSIX
#endif

#define __FORTIFY_STOPS __attribute__((__noreturn__, __nothrow__, __cold__))
__FORTIFY_STOPS void __chk_fail(void);

#endif
