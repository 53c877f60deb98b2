/* All that an image holds beside the translated code. It is compiled to bitcode, which the translator finishes like a shard. */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef unsigned long word;
#define IS_64_BIT (__SIZEOF_LONG__ == 8)

#include "builtins.c"

#if defined(__riscv) && !IS_64_BIT
/* Defines a routine that llc calls, under a name that clang would not let C define. */
#define ROUTINE(type, name, parameters)                                                            \
  type routine##name parameters __asm__(#name);                                                    \
  type routine##name parameters

#include "../arch/plain_atomics.h"
#include "../arch/soft_float.h"
#endif
