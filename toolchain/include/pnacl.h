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

#endif
