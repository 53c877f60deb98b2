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
#define pnacl_declassify(x)                                                                                  \
  __extension__({                                                                                            \
    __auto_type __pnacl_secret = (x);                                                                        \
    __typeof_unqual__(__pnacl_secret) __pnacl_public;                                                        \
    unsigned long long __pnacl_hidden = 0, __pnacl_shown;                                                    \
    _Static_assert(sizeof __pnacl_public <= 8, "pnacl_declassify takes a number or a pointer");              \
    __builtin_memcpy(&__pnacl_hidden, &__pnacl_secret, sizeof __pnacl_public);                               \
    __pnacl_shown = sizeof __pnacl_public <= 4 ? __pnacl_mark32((unsigned)__pnacl_hidden, 0)                 \
                                               : __pnacl_mark64(__pnacl_hidden, 0);                          \
    __builtin_memcpy(&__pnacl_public, &__pnacl_shown, sizeof __pnacl_public);                                \
    __pnacl_public;                                                                                          \
  })

unsigned __pnacl_mark32(unsigned, int) __asm__("pnacl.secret.i32");
unsigned long long __pnacl_mark64(unsigned long long, int) __asm__("pnacl.secret.i64");

#endif
