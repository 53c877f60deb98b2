enum { NR_gettid = 178 };
enum { RETURN_ADDRESS_SIZE = 0, DWARF_RETURN = 1 };

#define SERVER_CALLS NR_gettid,
#define JUMP "j "

register word stack_register __asm__("sp");

#define CLEAR_REGISTERS                                                                            \
  ".irp r,ra,a3,a4,a5,a6,a7,t0,t1,t2,t3,t4,t5,t6,s1,s2,s3,s4,s5,s6,s7,s8,s9\n"                     \
  "li \\r, 0\n.endr\n"                                                                             \
  ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31"   \
  "\nfmv.d.x f\\n, zero\n.endr\n"

#define SWITCH(from, to, more)                                                                     \
  register void *from_ __asm__("a0") = from, *to_ __asm__("a1") = to;                              \
  __asm__ volatile("lla a2, 1f; sd a2, (a0); sd sp, 8(a0); sd s0, 16(a0)\n"                        \
                   more                                                                            \
                   "ld a2, (a1); ld sp, 8(a1); ld s0, 16(a1); jr a2\n1:"                           \
                   : "+r"(from_), "+r"(to_) :                                                      \
                   : "ra", "a2", "a3", "a4", "a5", "a6", "a7", "t0", "t1", "t2", "t3", "t4", "t5", \
                     "t6", "s1", "s2", "s3", "s4", "s5", "s6", "s7", "s8", "s9", "f0", "f1", "f2", \
                     "f3", "f4", "f5", "f6", "f7", "f8", "f9", "f10", "f11", "f12", "f13", "f14",  \
                     "f15", "f16", "f17", "f18", "f19", "f20", "f21", "f22", "f23", "f24", "f25",  \
                     "f26", "f27", "f28", "f29", "f30", "f31", "memory")

static inline void restore_base(word base) { __asm__ volatile("mv s10, %0" : : "r"(base)); }

static inline word swap_base(word base, word capabilities) {
  word before;
  (void)capabilities;
  __asm__ volatile("mv %0, s10" : "=r"(before));
  restore_base(base);
  return before;
}

enum { DEFAULT_FLOAT_MODE = 0, FLOAT_MODE_BITS = 7 };

static inline word float_mode(void) {
  word mode;
  __asm__ volatile("frrm %0" : "=r"(mode));
  return mode;
}

static inline void set_float_mode(word mode) { __asm__ volatile("fsrm %0" : : "r"(mode)); }
