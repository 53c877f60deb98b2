enum { NR_gettid = 186 };
enum { RETURN_ADDRESS_SIZE = 8, DWARF_RETURN = 16 };

#define SERVER_CALLS NR_gettid, NR_arch_prctl,
#define JUMP "jmp "

register word stack_register __asm__("rsp");

#define CLEAR_REGISTERS                                                                            \
  ".irp r,ebx,ecx,edx,r8d,r9d,r10d,r11d,r12d,r13d,r14d,r15d\nxor %%\\r, %%\\r\n.endr\n"            \
  ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\nxorps %%xmm\\n, %%xmm\\n\n.endr\n"

#define SWITCH(from, to, more)                                                                     \
  __asm__ volatile("lea 1f(%%rip), %%rax; mov %%rax, (%0); mov %%rsp, 8(%0); mov %%rbp, 16(%0)\n"  \
                   more                                                                            \
                   "mov 8(%1), %%rsp; mov 16(%1), %%rbp; jmp *(%1)\n1:"                            \
                   : "+D"(from), "+S"(to) :                                                        \
                   : "rax", "rbx", "rcx", "rdx", "r8", "r9", "r10", "r11", "r12", "r13", "r14",    \
                     "r15", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", \
                     "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15", "cc", "memory")

/* Linux programs have no use for %gs, so it keeps the last base. */
static inline word swap_base(word base, word capabilities) {
  enum { FSGSBASE = 2, SET_GS = 0x1001 };
  word current;
  if (!(capabilities & FSGSBASE)) return sys(arch_prctl, SET_GS, base);
  __asm__ volatile("rdgsbase %0" : "=r"(current));
  if (current != base) __asm__ volatile("wrgsbase %0" : : "r"(base));
  return 0;
}

static inline void restore_base(word base) { (void)base; }

enum { DEFAULT_FLOAT_MODE = 0x1f80, FLOAT_MODE_BITS = 0xffc0 };

static inline word float_mode(void) { return __builtin_ia32_stmxcsr(); }
static inline void set_float_mode(word mode) { __builtin_ia32_ldmxcsr(mode); }
