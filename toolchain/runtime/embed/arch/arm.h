enum { NR_gettid = 224 };
enum { RETURN_ADDRESS_SIZE = 0 };

#define SERVER_CALLS NR_gettid,
#define JUMP "b "

register word stack_register __asm__("sp");

#define SWITCH(from, to, more)                                                                     \
  register void *from_ __asm__("r0") = from, *to_ __asm__("r1") = to;                              \
  __asm__ volatile("adr r2, 1f; str r2, [r0]; str sp, [r0, #4]; str r11, [r0, #8]\n"               \
                   more                                                                            \
                   "ldr sp, [r1, #4]; ldr r11, [r1, #8]; ldr r2, [r1]; bx r2\n1:"                  \
                   : "+r"(from_), "+r"(to_) :                                                      \
                   : "r2", "r3", "r4", "r5", "r6", "r7", "r8", "r9", "r10", "r12", "lr", "q0",     \
                     "q1", "q2", "q3", "q4", "q5", "q6", "q7", "cc", "memory")
