#include "generic_calls.h"

#define AUDIT_ARCH 0xc00000f3
#define CONTEXT_PC 22
#define NO_SIGNAL_RESTORER

enum { CONTEXT_SP = 24, CONTEXT_FP = 30, CONTEXT_LINK = 23, DWARF_SP = 2, DWARF_FP = 8 };

#define READ_PLACE(pc, sp, fp, link)                                                               \
  __asm__ volatile("auipc %0, 0; mv %1, sp; mv %2, s0; mv %3, ra" : "=r"(pc), "=r"(sp), "=r"(fp), "=r"(link))

__asm__(ASM_FUNCTION(_start)
        ".cfi_startproc; .cfi_undefined ra\n"
        "li fp, 0; mv a0, sp; call pnacl_main; .cfi_endproc\n");

__asm__(ASM_FUNCTION(pnacl_syscall)
        ".cfi_startproc\n"
        "mv t0, a7; mv a7, a6\n"
        SYSCALL_BEGIN "lw t1, (t0); bnez t1, 1f; ecall\n"
        SYSCALL_END "ret\n"
        "1: li a0, -85; ret; .cfi_endproc\n");

__asm__(ASM_FUNCTION(pnacl_clone)
        "mv a5, a4; mv a4, a2; li a7, 220; ecall\n"
        "beqz a0, 1f; ret\n"
        "1: mv a0, sp; mv a1, a5; tail pnacl_switch_stack\n");

#ifdef PNACL_EMBED_ARCH_HEADER /* there the last two are reserved, and s11 may have to follow a goroutine */
#define SAVED_REGISTERS "1,2,3,4,5,6,7,8,9"
#else
#define SAVED_REGISTERS "1,2,3,4,5,6,7,8,9,10,11"
#endif

__asm__(ASM_FUNCTION(pnacl_enter)
        ".cfi_startproc; addi sp, sp, -224; .cfi_def_cfa_offset 224\n"
        "sd ra, 216(sp); .cfi_offset ra, -8; sd s0, 208(sp); .cfi_offset s0, -16\n"
        ".irp n," SAVED_REGISTERS "\nsd s\\n, 8+8*\\n(sp)\n.endr\n"
        ".irp n,0,1,2,3,4,5,6,7,8,9,10,11\nfsd fs\\n, 112+8*\\n(sp)\n.endr\n"
        "jalr a1\n"
        ".irp n," SAVED_REGISTERS "\nld s\\n, 8+8*\\n(sp)\n.endr\n"
        ".irp n,0,1,2,3,4,5,6,7,8,9,10,11\nfld fs\\n, 112+8*\\n(sp)\n.endr\n"
        "ld ra, 216(sp); ld s0, 208(sp); addi sp, sp, 224; .cfi_def_cfa_offset 0; .cfi_restore ra; .cfi_restore s0; ret; .cfi_endproc\n");

__asm__(ASM_FUNCTION(pnacl_switch_stack)
        ".cfi_startproc; .cfi_undefined ra\n"
        "li fp, 0; mv sp, a0; jalr a1; .cfi_endproc\n");

static word tls_handle(word *pointer) { return (word)pointer; }

static inline word get_tls(void) { return (word)__builtin_thread_pointer(); }

static void set_tls(word handle) { __asm__ volatile("mv tp, %0" : : "r"(handle) : "memory"); }
