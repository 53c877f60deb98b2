#include "generic_calls.h"

#define AUDIT_ARCH 0xc00000b7
#define CONTEXT_PC 55
#define ARM_OPEN_FLAGS

/* _start selects the default NaN and keeps denormals. Threads inherit that. */
__asm__(ASM_FUNCTION(_start)
        "mov x0, #0x2000000; msr fpcr, x0\n"
        "mov x29, #0; mov x0, sp; bl pnacl_main\n");

__asm__(ASM_FUNCTION(pnacl_syscall)
        "mov x8, x6\n"
        SYSCALL_BEGIN "ldr w6, [x7]; cbnz w6, 1f; svc 0\n"
        SYSCALL_END "ret\n"
        "1: mov x0, #-85; ret\n");

__asm__(ASM_FUNCTION(pnacl_clone)
        "mov x5, x4; mov x4, x2; mov x8, #220; svc 0\n"
        "cbz x0, 1f; ret\n"
        "1: mov x0, sp; mov x1, x5; b pnacl_switch_stack\n");

__asm__(ASM_FUNCTION(pnacl_switch_stack)
        "mov x29, #0; mov sp, x0; blr x1\n");

static word tls_handle(word *pointer) { return (word)pointer; }

static void set_tls(word handle) { __asm__ volatile("msr tpidr_el0, %0" : : "r"(handle) : "memory"); }
