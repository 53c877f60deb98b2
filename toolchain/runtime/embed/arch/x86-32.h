enum { NR_gettid = 224 };
enum { RETURN_ADDRESS_SIZE = 4 };

#define SERVER_CALLS NR_gettid,
#define JUMP "jmp "

register word stack_register __asm__("esp");

#define SWITCH(from, to, more)                                                                     \
  __asm__ volatile("movl $1f, (%0); mov %%esp, 4(%0); mov %%ebp, 8(%0)\n"                          \
                   more                                                                            \
                   "mov 4(%1), %%esp; mov 8(%1), %%ebp; jmp *(%1)\n1:"                             \
                   : "+a"(from), "+d"(to) :                                                        \
                   : "ebx", "ecx", "esi", "edi", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5",   \
                     "xmm6", "xmm7", "cc", "memory")
