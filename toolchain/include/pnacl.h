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
  __pnacl_shown = sizeof to <= 4 ? __pnacl_mark32(0xffffffff & __pnacl_hidden, 0) : __pnacl_mark64(__pnacl_hidden, 0); \
  __builtin_memcpy(&to, &__pnacl_shown, sizeof to)

unsigned __pnacl_mark32(unsigned, int) __asm__("pnacl.secret.i32");
unsigned long long __pnacl_mark64(unsigned long long, int) __asm__("pnacl.secret.i64");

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
