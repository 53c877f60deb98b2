/* For cpu.c. Linux before 6.4 reports only the extensions of one letter, so an instruction of each other is tried. */
#define RUNS(instruction) ({ __asm__ volatile(".insn " instruction : : : "t0"); true; })

#if !IS_64_BIT /* it has one CPU */
#define CPU_FEATURES(X)
#else
#define CPU_FEATURES(X)                                                                            \
  X("zba", RUNS("r 0x33, 2, 0x10, t0, t0, t0"))    /* sh1add */                                    \
  X("zbb", RUNS("r 0x33, 6, 0x05, t0, t0, t0"))    /* max */                                       \
  X("zbs", RUNS("r 0x33, 1, 0x14, t0, t0, t0"))    /* bset */
#endif
