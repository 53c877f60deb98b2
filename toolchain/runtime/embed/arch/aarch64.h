enum { NR_gettid = 178 };
enum { RETURN_ADDRESS_SIZE = 0, DWARF_RETURN = 30 };

#define SERVER_CALLS NR_gettid,
#define JUMP "b "

register word stack_register __asm__("sp");

#define CLEAR_REGISTERS                                                                            \
  ".irp n,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,30\n"                     \
  "mov x\\n, #0\n.endr\n"                                                                          \
  ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31"   \
  "\nmovi v\\n\\().2d, #0\n.endr\n"

#define SWITCH(from, to, more)                                                                     \
  register void *from_ __asm__("x0") = from, *to_ __asm__("x1") = to;                              \
  __asm__ volatile("adr x2, 1f; mov x3, sp; stp x2, x3, [x0]; str x29, [x0, #16]\n"                \
                   more                                                                            \
                   "ldp x2, x3, [x1]; ldr x29, [x1, #16]; mov sp, x3; br x2\n1:"                   \
                   : "+r"(from_), "+r"(to_) :                                                      \
                   : "x2", "x3", "x4", "x5", "x6", "x7", "x8", "x9", "x10", "x11", "x12", "x13",   \
                     "x14", "x15", "x16", "x17", "x18", "x19", "x20", "x21", "x22", "x23", "x24",  \
                     "x25", "x26", "x30", "v0", "v1", "v2", "v3", "v4", "v5", "v6", "v7", "v8",    \
                     "v9", "v10", "v11", "v12", "v13", "v14", "v15", "v16", "v17", "v18", "v19",   \
                     "v20", "v21", "v22", "v23", "v24", "v25", "v26", "v27", "v28", "v29", "v30",  \
                     "v31", "cc", "memory")

static inline void restore_base(word base) { __asm__ volatile("mov x27, %0" : : "r"(base)); }

static inline word swap_base(word base, word capabilities) {
  word before;
  (void)capabilities;
  __asm__ volatile("mov %0, x27" : "=r"(before));
  restore_base(base);
  return before;
}

/* The default NaN, bit 25, may be either way: translated code mends its NaNs itself. */
enum { DEFAULT_FLOAT_MODE = 0, FLOAT_MODE_BITS = ~(1 << 25) };

static inline word float_mode(void) { return __builtin_arm_rsr64("fpcr"); }
static inline void set_float_mode(word mode) { __builtin_arm_wsr64("fpcr", mode); }
