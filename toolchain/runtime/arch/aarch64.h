#include "generic_calls.h"

#define AUDIT_ARCH 0xc00000b7
#define CONTEXT_PC 55
#define ARM_OPEN_FLAGS

enum { CONTEXT_SP = 54, CONTEXT_FP = 52, CONTEXT_LINK = 53, DWARF_SP = 31, DWARF_FP = 29 };

#define READ_PLACE(pc, sp, fp, link)                                                               \
  __asm__ volatile("adr %0, .; mov %1, sp; mov %2, x29; mov %3, x30" : "=r"(pc), "=r"(sp), "=r"(fp), "=r"(link))

/* _start selects the default NaN and keeps denormals. Threads inherit that. */
__asm__(ASM_FUNCTION(_start)
        ".cfi_startproc; .cfi_undefined x30\n"
        "mov x0, #0x2000000; msr fpcr, x0\n"
        "mov x29, #0; mov x0, sp; bl pnacl_main; .cfi_endproc\n");

__asm__(ASM_FUNCTION(pnacl_syscall)
        ".cfi_startproc\n"
        "mov x8, x6\n"
        SYSCALL_BEGIN "ldr w6, [x7]; cbnz w6, 1f; svc 0\n"
        SYSCALL_END "ret\n"
        "1: mov x0, #-85; ret; .cfi_endproc\n");

__asm__(ASM_FUNCTION(pnacl_clone)
        "mov x5, x4; mov x4, x2; mov x8, #220; svc 0\n"
        "cbz x0, 1f; ret\n"
        "1: mov x0, sp; mov x1, x5; b pnacl_switch_stack\n");

__asm__(ASM_FUNCTION(pnacl_enter)
        ".cfi_startproc; sub sp, sp, #176; .cfi_def_cfa_offset 176\n"
        "stp x29, x30, [sp, #160]; .cfi_offset x29, -16; .cfi_offset x30, -8; add x29, sp, #160\n"
        "stp x19, x20, [sp, #16]; stp x21, x22, [sp, #32]; stp x23, x24, [sp, #48]; stp x25, x26, [sp, #64]; stp x27, x28, [sp, #80]\n"
        "stp d8, d9, [sp, #96]; stp d10, d11, [sp, #112]; stp d12, d13, [sp, #128]; stp d14, d15, [sp, #144]\n"
        "blr x1\n"
        "ldp x19, x20, [sp, #16]; ldp x21, x22, [sp, #32]; ldp x23, x24, [sp, #48]; ldp x25, x26, [sp, #64]\n"
        "ldp d8, d9, [sp, #96]; ldp d10, d11, [sp, #112]; ldp d12, d13, [sp, #128]; ldp d14, d15, [sp, #144]\n"
#ifndef PNACL_EMBED_ARCH_HEADER /* there the two are reserved, and x28 may have to follow a goroutine */
        "ldp x27, x28, [sp, #80]\n"
#endif
        "ldp x29, x30, [sp, #160]; add sp, sp, #176; .cfi_def_cfa_offset 0; .cfi_restore x29; .cfi_restore x30; ret; .cfi_endproc\n");

__asm__(ASM_FUNCTION(pnacl_switch_stack)
        ".cfi_startproc; .cfi_undefined x30\n"
        "mov x29, #0; mov sp, x0; blr x1; .cfi_endproc\n");

static word tls_handle(word *pointer) { return (word)pointer; }

static inline word get_tls(void) { return (word)__builtin_thread_pointer(); }

static void set_tls(word handle) { __asm__ volatile("msr tpidr_el0, %0" : : "r"(handle) : "memory"); }
