/* What the portable machine offers beyond C and POSIX. */
#ifndef PNACL_H
#define PNACL_H

#ifdef __cplusplus
extern "C"
#endif
int __pnacl_has_feature(const char *);

/* 1 if the machine that the program is translated for has the feature, else 0. The name must be
   a string literal. The answer is a constant after translation, and the dead side is removed. */
#define pnacl_has_feature(name) __pnacl_has_feature("" name)

/* A security annotation on a function, a variable or a labelled statement, as in
   PNACL_ANNOT("\\ensures \\result >= 0;"). */
#define PNACL_ANNOT(predicate) __attribute__((__annotate__(predicate)))

/* From now on these bytes are secret, or public, until they are overwritten. */
#define pnacl_secret(address, size) __pnacl_secret_bytes(address, size)
#define pnacl_public(address, size) __pnacl_public_bytes(address, size)

/* To the end of the enclosing block, and in all that it calls, no loop whose end a secret decides runs more than n rounds. */
#define pnacl_loop_bound(n) __PNACL_LOOP_BOUND(__COUNTER__, n)
#define __PNACL_LOOP_BOUND(id, n) __PNACL_NAMED_BOUND(id, n)
#define __PNACL_NAMED_BOUND(id, n)                                                                           \
  __attribute__((__cleanup__(__pnacl_end_bound), __unused__)) unsigned __pnacl_bound##id = __pnacl_mark32(n, 64)

/* The value of a scalar, which is no longer secret. Of a pointer, what is read through the result is not. */
#ifdef __cplusplus
#define pnacl_declassify(...) __pnacl_declassify(__VA_ARGS__)
#else
#define pnacl_declassify(x)                                                                                  \
  __extension__({                                                                                            \
    __auto_type __pnacl_secret = (x);                                                                        \
    __typeof_unqual__(__pnacl_secret) __pnacl_public;                                                        \
    __PNACL_DECLASSIFY(__pnacl_public, __pnacl_secret);                                                      \
    __pnacl_public;                                                                                          \
  })
#endif

#define __PNACL_DECLASSIFY(to, from)                                                                         \
  unsigned long long __pnacl_hidden = 0, __pnacl_shown;                                                      \
  __extension__ _Static_assert(sizeof to <= 8, "pnacl_declassify takes a number or a pointer");              \
  __builtin_memcpy(&__pnacl_hidden, &from, sizeof to);                                                       \
  __pnacl_shown = __builtin_classify_type(to) == __builtin_classify_type((void *)0)                          \
                      ? (__UINTPTR_TYPE__)__pnacl_mark_pointer((void *)(__UINTPTR_TYPE__)__pnacl_hidden, 0)  \
                  : sizeof to <= 4 ? __pnacl_mark32(0xffffffff & __pnacl_hidden, 0)                          \
                                   : __pnacl_mark64(__pnacl_hidden, 0);                                      \
  __builtin_memcpy(&to, &__pnacl_shown, sizeof to)

unsigned __pnacl_mark32(unsigned, int) __asm__("pnacl.secret.i32");
unsigned long long __pnacl_mark64(unsigned long long, int) __asm__("pnacl.secret.i64");
void *__pnacl_mark_pointer(void *, int) __asm__("pnacl.secret.p0");
__attribute__((__nothrow__)) void __pnacl_secret_bytes(const volatile void *, __SIZE_TYPE__) __asm__("pnacl.bytes.secret");
__attribute__((__nothrow__)) void __pnacl_public_bytes(const volatile void *, __SIZE_TYPE__) __asm__("pnacl.bytes.public");
__attribute__((__always_inline__, __nodebug__, __unused__)) static __inline__ void __pnacl_end_bound(unsigned *__bound) {
  __pnacl_mark32(*__bound, 65);
}

#ifdef __cplusplus
extern "C++" {
template <class _Type> __attribute__((__always_inline__, __nodebug__)) inline _Type __pnacl_declassify(_Type __secret) {
  _Type __public;
  __PNACL_DECLASSIFY(__public, __secret);
  return __public;
}
}
#endif

#endif
