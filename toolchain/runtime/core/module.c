/* All that is linked into a library's module beside its translated code. It makes no system call. */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef unsigned long word;
#define IS_64_BIT (__SIZEOF_LONG__ == 8)

#include "builtins.c"
