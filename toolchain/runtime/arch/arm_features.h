/* For cpu.c. The bits are those of Linux's asm/hwcap.h. */
#define FIRST(bit) has_capability(AUX_HWCAP, bit)
#define SECOND(bit) has_capability(AUX_HWCAP2, bit)

#ifdef __arm__
/* ARMv8's atomic accesses have no bit, so one is tried: lda r0, [sp]. */
#define CPU_FEATURES(X)                                                                            \
  X("vfp4d16", FIRST(16)) X("hwdiv-arm", FIRST(17)) X("d32", FIRST(19))                            \
  X("fp-armv8d16", ({ __asm__ volatile(".inst 0xe19d0c9f" : : : "r0"); true; }))
#else
#define CPU_FEATURES(X)                                                                            \
  X("lse", FIRST(8)) X("fullfp16", FIRST(9)) X("rdm", FIRST(12)) X("complxnum", FIRST(14))         \
  X("rcpc", FIRST(15)) X("sha3", FIRST(17)) X("dotprod", FIRST(20)) X("sve", FIRST(22))            \
  X("v8.4a", FIRST(26)) X("rcpc-immo", FIRST(26)) X("sve2", SECOND(1)) X("i8mm", SECOND(13))       \
  X("cssc", SECOND(34)) X("mops", SECOND(43))
#endif
