/* For cpu.c. Linux before 6.4 reports only the extensions of one letter, so an instruction of each other is tried. */
#define RUNS(instruction) ({ __asm__ volatile(".insn " instruction : : : "t0"); true; })

#if !IS_64_BIT /* it has one CPU */
#define CPU_FEATURES(X)
#else
#define CPU_FEATURES(X)                                                                            \
  X("v", has_capability(AUX_HWCAP, 'v' - 'a'))                                                     \
  X("zba", RUNS("r 0x33, 2, 0x10, t0, t0, t0"))    /* sh1add */                                    \
  X("zbb", RUNS("r 0x33, 6, 0x05, t0, t0, t0"))    /* max */                                       \
  X("zbs", RUNS("r 0x33, 1, 0x14, t0, t0, t0"))    /* bset */                                      \
  X("zbkb", RUNS("r 0x33, 7, 0x04, t0, t0, t0"))   /* packh */                                     \
  X("zicond", RUNS("r 0x33, 5, 0x07, t0, t0, t0")) /* czero.eqz */                                 \
  X("xtheadba", RUNS("r 0x0b, 1, 0, t0, t0, t0"))  /* th.addsl */                                  \
  X("zcb", ({ __asm__ volatile(".2byte 0x9d75" : : : "a0"); true; }))             /* c.not a0 */   \
  X("zfa", ({ __asm__ volatile(".4byte 0xf0100053"); true; }))     /* fli.s ft0 */
#endif
