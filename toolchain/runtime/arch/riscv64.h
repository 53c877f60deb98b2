#include "generic_calls.h"

#define AUDIT_ARCH 0xc00000f3
#define CONTEXT_PC 22
#define NO_SIGNAL_RESTORER

__asm__(ASM_FUNCTION(_start)
        "li fp, 0; mv a0, sp; call pnacl_main\n");

__asm__(ASM_FUNCTION(pnacl_syscall)
        "mv t0, a7; mv a7, a6\n"
        SYSCALL_BEGIN "lw t1, (t0); bnez t1, 1f; ecall\n"
        SYSCALL_END "ret\n"
        "1: li a0, -85; ret\n");

__asm__(ASM_FUNCTION(pnacl_clone)
        "mv a5, a4; mv a4, a2; li a7, 220; ecall\n"
        "beqz a0, 1f; ret\n"
        "1: mv a0, sp; mv a1, a5; tail pnacl_switch_stack\n");

__asm__(ASM_FUNCTION(pnacl_switch_stack)
        "li fp, 0; mv sp, a0; jalr a1\n");

static word tls_handle(word *pointer) { return (word)pointer; }

static void set_tls(word handle) { __asm__ volatile("mv tp, %0" : : "r"(handle) : "memory"); }
