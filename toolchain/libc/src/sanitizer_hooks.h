/* What libc tells the runtime of the address and leak sanitizers. In a program without it, these are null. */
#ifndef PNACL_SANITIZER_HOOKS_H
#define PNACL_SANITIZER_HOOKS_H

#include "port.h"

/* This comes before any constructor, and before anything is mapped. */
hidden weak void __sanitizer_start(int is_program);
hidden weak void __sanitizer_main_returned(void);
/* The last thing that exit does. */
hidden weak void __sanitizer_exit(void);
hidden weak void __sanitizer_thread_ends(void);
/* What this memory held is gone. */
hidden weak void __sanitizer_forget(uintptr_t address, size_t size);

/* Whether the caller runs on a stack from makecontext. If so, it gives the bounds, unless these are null.
   It is null itself in a program without contexts. */
hidden weak int __context_stack(uintptr_t *start, uintptr_t *end);

#endif
