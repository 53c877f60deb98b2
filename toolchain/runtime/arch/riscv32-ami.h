#include "generic_calls.h"

/* RV32 has only the calls with 64-bit times. */
#define NR_clock_gettime 403
#define NR_clock_nanosleep 407
#define NR_timer_settime 409
#define NR_utimensat 412
#define NR_ppoll 414
#define NR_rt_sigtimedwait 421
#define NR_futex 422

#define AUDIT_ARCH 0x400000f3
#define CONTEXT_PC 40
#define NO_SIGNAL_RESTORER

enum { CONTEXT_SP = 42, CONTEXT_FP = 48, CONTEXT_LINK = 41, DWARF_SP = 2, DWARF_FP = 8 };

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

__asm__(ASM_FUNCTION(pnacl_enter)
        ".cfi_startproc; addi sp, sp, -80; .cfi_def_cfa_offset 80; sw ra, 76(sp); .cfi_offset ra, -4\n"
        ".irp n,0,1,2,3,4,5,6,7,8,9,10,11\nsw s\\n, 16+4*\\n(sp)\n.endr\n.cfi_offset s0, -64\n"
        "jalr a1\n"
        ".irp n,0,1,2,3,4,5,6,7,8,9,10,11\nlw s\\n, 16+4*\\n(sp)\n.endr\n"
        "lw ra, 76(sp); addi sp, sp, 80; .cfi_def_cfa_offset 0; .cfi_restore ra; .cfi_restore s0; ret; .cfi_endproc\n");

__asm__(ASM_FUNCTION(pnacl_switch_stack)
        ".cfi_startproc; .cfi_undefined ra\n"
        "li fp, 0; mv sp, a0; jalr a1; .cfi_endproc\n");

/* It fails and does not stop the program, which may be able to do without. */
long pnacl_clone(word flags, void *stack, volatile int *id, word tls, thread_entry *entry) {
  static const char warning[] = "pnacl: warning: riscv32-ami has no threads, so one that the program asked for was not started\n";
  static bool warned;
  (void)flags, (void)stack, (void)id, (void)tls, (void)entry;
  if (!warned) sys(write, 2, warning, sizeof warning - 1);
  warned = true;
  return -1;
}

static word tls_handle(word *pointer) { return (word)pointer; }

static inline word get_tls(void) { return (word)__builtin_thread_pointer(); }

static void set_tls(word handle) { __asm__ volatile("mv tp, %0" : : "r"(handle) : "memory"); }

/* The runtime has its own, since it may call nothing in the image but the entry points. */
#define ROUTINE(type, name, parameters)                                                            \
  type routine##name parameters __asm__(#name);                                                    \
  type routine##name parameters

#include "plain_atomics.h"
